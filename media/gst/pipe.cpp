#include "media/gst/pipe.hpp"

#include <gst/app/gstappsink.h>
#include "media/gst/debug_log.hpp"

namespace camlane::media {
namespace {

/// A code that GStreamer's own elements do not use.
constexpr int kOurOwnError = GST_LIBRARY_ERROR_NUM_ERRORS;

PipeError parse_fault(GstMessage* message) {
  GError* raw = nullptr;
  gchar* debug = nullptr;
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
    gst_message_parse_error(message, &raw, &debug);
  } else {
    gst_message_parse_warning(message, &raw, &debug);
  }
  const Owned<GError> error(raw);
  if (g_error_matches(raw, GST_LIBRARY_ERROR, kOurOwnError) == TRUE) return {error->message};
  // The first line is a place in GStreamer's source.
  std::vector<std::string> lines = split(take_text(debug), '\n');
  lines.erase(lines.begin());
  std::string text = error->message;
  if (text.ends_with('.')) text.pop_back();
  const bool from_element = GST_IS_ELEMENT(message->src);
  return {text, join(lines, " "), from_element ? factory_of(GST_ELEMENT(message->src)) : "", error->domain,
          error->code};
}

}  // namespace

struct Pipe::State {
  std::shared_ptr<log::Log> owners_log = log::current();
  DebugLogCapture debug_log;
  Owned<GstElement> pipeline = make_element("pipeline");
  EndListener on_over;
  std::function<void(const PipeError&)> on_warning;
  std::mutex mutex;
  std::optional<PipeError> error;
  Flag over;

  void end(const std::optional<PipeError>& fault) {
    {
      const std::lock_guard lock(mutex);
      if (!error) error = fault;
    }
    over.raise();
    if (on_over) on_over(fault);
  }

  void handle(GstMessage* message) {
    const log::Scope scope(owners_log);
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_EOS) end({});
    if (GST_MESSAGE_TYPE(message) != GST_MESSAGE_ERROR && GST_MESSAGE_TYPE(message) != GST_MESSAGE_WARNING)
      return;
    const PipeError fault = parse_fault(message);
    log::debug("GStreamer: {}: {} ({})", fault.element, fault.message, fault.detail);
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
      end(fault);
      return;
    }
    if (on_warning) on_warning(fault);
  }
};

Pipe::Pipe(EndListener on_over, std::function<void(const PipeError&)> on_warning)
    : state_(std::make_shared<State>()) {
  state_->on_over = std::move(on_over);
  state_->on_warning = std::move(on_warning);
  // The system clock is the monotonic one, which all cameras share.
  gst_pipeline_use_clock(GST_PIPELINE(get()), own(gst_system_clock_obtain()).get());
  const auto handle = [](GstBus*, GstMessage* message, gpointer state) {
    static_cast<State*>(state)->handle(message);
    gst_message_unref(message);
    return GST_BUS_DROP;
  };
  gst_bus_set_sync_handler(own(gst_element_get_bus(get())).get(), handle, state_.get(), nullptr);
}

Pipe::~Pipe() = default;

GstElement* Pipe::get() const { return state_->pipeline.get(); }

GstElement* Pipe::append_to(GstElement* pipeline, const std::vector<Owned<GstElement>>& elements) {
  GstElement* last = nullptr;
  for (const Owned<GstElement>& element : elements) {
    if (gst_bin_add(GST_BIN(pipeline), element.get()) == FALSE ||
        (last != nullptr && gst_element_link(last, element.get()) == FALSE)) {
      fail("GStreamer cannot link {} to what comes before it", factory_of(element.get()));
    }
    last = element.get();
  }
  return last;
}

void Pipe::play(Nanos stop_timeout) {
  job_.emplace(stop_timeout, [state = state_](const Flag& stop) {
    GstElement* pipeline = state->pipeline.get();
    if (gst_element_set_state(pipeline, GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE)
      state->end(PipeError{"GStreamer cannot start the pipeline"});
    stop.wait();
    if (gst_element_set_state(pipeline, GST_STATE_NULL) == GST_STATE_CHANGE_FAILURE)
      log::debug("GStreamer cannot stop a pipeline");
    gst_bus_set_sync_handler(own(gst_element_get_bus(pipeline)).get(), nullptr, nullptr, nullptr);
  });
}

std::optional<PipeError> Pipe::error() const {
  const std::lock_guard lock(state_->mutex);
  return state_->error;
}

const Flag& Pipe::over() const { return state_->over; }

Owned<GstElement> make_callback_sink(std::function<bool(Owned<GstSample>)> handler) {
  using Handler = decltype(handler);
  Owned<GstElement> sink = make_element("appsink");
  g_object_set(sink.get(), "sync", FALSE, "async", FALSE, "enable-last-sample", FALSE, nullptr);
  GstAppSinkCallbacks callbacks = {};
  callbacks.new_sample = [](GstAppSink* from, gpointer data) {
    try {
      Owned<GstSample> pulled(gst_app_sink_pull_sample(from));
      if (!pulled) return GST_FLOW_FLUSHING;
      // appsink reuses its own sample, and with it keeps the buffer until the next one.
      Owned<GstSample> sample(gst_sample_copy(pulled.get()));
      pulled.reset();
      return (*static_cast<Handler*>(data))(std::move(sample)) ? GST_FLOW_OK : GST_FLOW_FLUSHING;
    } catch (const std::exception& error) {
      post_error(GST_ELEMENT(from), error.what());
      return GST_FLOW_ERROR;
    }
  };
  gst_app_sink_set_callbacks(GST_APP_SINK(sink.get()), &callbacks,
                             new Handler(log::with_current(std::move(handler))),
                             [](gpointer data) { delete static_cast<Handler*>(data); });
  return sink;
}

void post_error(GstElement* element, const std::string& message) {
  const Owned<GError> error(g_error_new_literal(GST_LIBRARY_ERROR, kOurOwnError, message.c_str()));
  gst_element_post_message(element, gst_message_new_error(GST_OBJECT(element), error.get(), nullptr));
}

}  // namespace camlane::media
