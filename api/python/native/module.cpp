// camlane._native: what the package cannot do in Python. _native.pyi lists it.

#include <pybind11/stl.h>

#include "buffers.hpp"
#include "detector.hpp"
#include "dlpack.hpp"
#include "job.hpp"
#include "log_queue.hpp"
#include "shared_pipeline.hpp"

namespace camlane::python {
namespace {

using Released = py::call_guard<WithoutGil>;
using Shared = std::shared_ptr<SharedPipeline>;
using Address = std::uintptr_t;
using Gpu = std::optional<int>;

template <class Action>
void call_or_refuse(const Shared& shared, const Action& action) {
  if (!shared->call(action)) throw Error("the pipeline is closed");
}

std::chrono::milliseconds milliseconds_of(double seconds) {
  return std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
}

void bind_error(py::module_& module) {
  static PyObject* const kError = PyErr_NewExceptionWithDoc(
      "camlane.Error", "Something that camlane refuses, or cannot do. Its text gives the cause.",
      PyExc_RuntimeError, nullptr);
  module.attr("Error") = py::handle(kError);
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(std::move(thrown));
    } catch (const Error& error) {
      PyErr_SetObject(kError, text_of(error.what()).ptr());
    }
  });
}

/// A copy, since another thread may release the original while this one is without the GIL.
Tensor unreleased(const Tensor& tensor) {
  if (!tensor.lease) throw Error("it has been released");
  return tensor;
}

py::tuple layout_of(const Tensor& tensor) {
  return py::make_tuple(reinterpret_cast<Address>(tensor.data), tensor.shape, tensor.strides,
                        py::make_tuple(tensor.dtype.code, tensor.dtype.bits * tensor.dtype.lanes), tensor.gpu,
                        tensor.read_only);
}

void bind_tensor(py::module_& module) {
  py::class_<Tensor>(module, "Tensor", py::custom_type_setup(add_buffer_protocol))
      .def(py::init<const Tensor&>())
      .def("_layout", layout_of)
      .def("_release",
           [](Tensor& tensor) {
             tensor.ready.reset();
             tensor.token.reset();
             tensor.lease.reset();
           })
      .def("_mark_ready",
           [](Tensor& tensor, Address stream) {
             if (tensor.gpu) mark_ready(tensor, StreamScope(*tensor.gpu, stream_at(stream)));
           })
      .def("_copy",
           [](const Tensor& self, bool to_host, Address stream) {
             const Tensor tensor = unreleased(self);
             const WithoutGil released;
             return copy_of(tensor, to_host, stream_at(stream));
           })
      .def("_export", [](const Tensor& self, Address stream, bool waits, bool is_versioned, bool is_copy) {
        return to_dlpack(unreleased(self), stream_at(stream), waits, is_versioned, is_copy);
      });
  module.def("from_dlpack", from_dlpack);
  module.def("from_buffer", from_buffer);
  module.def("new_tensor", [](std::vector<std::int64_t> shape, Gpu gpu, Address stream) {
    return new_tensor(std::move(shape), {kDLUInt, 8, 1}, gpu, stream_at(stream));
  });
}

/// In the order of `_Image` in _native.pyi.
Image image_from(const py::tuple& fields) {
  Image image = {.format = static_cast<PixelFormat>(fields[0].cast<int>()),
                 .width = fields[1].cast<int>(),
                 .height = fields[2].cast<int>(),
                 .memory = fields[4].cast<bool>() ? Memory::gpu : Memory::host,
                 .matrix = static_cast<ColorMatrix>(fields[5].cast<int>()),
                 .full_range = fields[6].cast<bool>()};
  std::size_t plane = 0;
  for (const py::handle given : fields[3]) {
    const auto [address, pitch] = given.cast<std::pair<Address, int>>();
    image.data.at(plane) = reinterpret_cast<std::uint8_t*>(address);
    image.pitch.at(plane++) = pitch;
  }
  return image;
}

/// The last three are the bilateral filter's.
void run_kernel(const std::string& name, const py::tuple& in, const py::tuple& out, Gpu gpu, Address stream,
                bool waits, int diameter, double sigma_color, double sigma_space) {
  const Image from = image_from(in);
  const Image to = image_from(out);
  const WithoutGil released;
  std::optional<StreamScope> scope;
  if (gpu) scope.emplace(*gpu, stream_at(stream));
  if (name == "to_rgba") to_rgba(from, to, stream_at(stream));
  if (name == "resize") resize(from, to, stream_at(stream));
  if (name == "bilateral") bilateral(from, to, diameter, sigma_color, sigma_space, stream_at(stream));
  if (scope && waits) scope->synchronize();
}

/// Used with the GIL held.
struct Frames {
  Receiver receiver;
  /// By camera. Each frame has a copy.
  std::map<std::string, std::shared_ptr<const void>> tokens = {};
};

py::object next_frame(Frames& frames, double timeout) {
  std::optional<Frame> frame;
  {
    // A copy, since another thread may close it meanwhile.
    Receiver receiver = frames.receiver;
    const WithoutGil released;
    frame = receiver.next(milliseconds_of(timeout));
  }
  if (!frame) return py::none();
  Tensor tensor = tensor_of(*frame);
  std::shared_ptr<const void>& token = frames.tokens[frame->camera];
  if (!token) token = std::make_shared<char>();
  tensor.token = token;
  py::list boxes;
  for (const Box& box : frame->boxes)
    boxes.append(py::make_tuple(box.x, box.y, box.width, box.height, text_of(box.label), box.score));
  const std::chrono::duration<double> captured = frame->captured.time_since_epoch();
  const std::chrono::nanoseconds utc = frame->captured_utc.time_since_epoch();
  return py::make_tuple(std::move(tensor), frame->camera, frame->number, captured.count(), utc.count(), boxes,
                        frame->boxes_held);
}

void bind_receiver(py::module_& module) {
  py::class_<Frames>(module, "Receiver")
      .def("next", next_frame)
      .def("ended", [](const Frames& frames) { return frames.receiver.ended(); })
      .def("dropped", [](const Frames& frames) { return frames.receiver.dropped(); })
      .def("close", [](Frames& frames) { frames.receiver = {}; })
      .def("held",
           [](const Frames& frames) {
             py::dict held;
             for (const auto& [camera, token] : frames.tokens) held[text_of(camera)] = token.use_count() - 1;
             return held;
           })
      .def("full_camera", [](const Frames& frames) -> py::object {
        const std::optional<FullCamera> full = frames.receiver.full_camera();
        if (!full) return py::none();
        return py::make_tuple(full->name, full->is_live, full->waiting);
      });
}

Job load(const Shared& shared, const std::string& source, bool is_path, std::vector<std::string> set,
         std::int64_t frames, bool overwrite, const py::dict& detectors, const py::object& log) {
  Options options = {.set = std::move(set), .frames = frames, .overwrite = overwrite};
  for (const auto& [name, call] : detectors)
    options.detectors[name.cast<std::string>()] =
        detector_of(py::reinterpret_borrow<py::object>(call), shared->grace);
  if (!log.is_none()) options.on_log = std::bind_front(&LogQueue::add, log.cast<std::shared_ptr<LogQueue>>());
  return Job([=] {
    shared->open(
        [&] { return is_path ? Pipeline::load(source, options) : Pipeline::parse(source, options); });
  });
}

Frames receive(const Shared& shared, const std::string& stage, std::string camera, bool on_gpu, int format,
               int depth) {
  const ReceiveOptions options = {std::move(camera), on_gpu ? Memory::gpu : Memory::host,
                                  static_cast<PixelFormat>(format), depth};
  Receiver receiver;
  call_or_refuse(shared, [&](Pipeline& pipeline) { receiver = pipeline.receive(stage, options); });
  return {receiver};
}

Job start(const Shared& shared) {
  return Job([=] { call_or_refuse(shared, std::mem_fn(&Pipeline::start)); });
}

Job reload(const Shared& shared) {
  return Job([=] { call_or_refuse(shared, std::mem_fn(&Pipeline::reload)); });
}

Job set(const Shared& shared, const std::string& setting) {
  return Job([=] { call_or_refuse(shared, [&](Pipeline& pipeline) { pipeline.set(setting); }); });
}

py::bytes save_incident(const Shared& shared, std::optional<double> before_s, std::optional<double> after_s) {
  std::string folder;
  {
    const WithoutGil released;
    call_or_refuse(shared, [&](Pipeline& pipeline) { folder = pipeline.save_incident(before_s, after_s); });
  }
  return folder;
}

bool push(const Shared& shared, const std::string& camera, const py::tuple& fields,
          std::optional<std::int64_t> captured_ns, Address stream) {
  const Image image = image_from(fields);
  std::optional<std::chrono::steady_clock::time_point> captured;
  if (captured_ns) captured.emplace(std::chrono::nanoseconds(*captured_ns));
  const WithoutGil released;
  return shared->use(
      false, [&](Pipeline& pipeline) { return pipeline.push(camera, image, captured, stream_at(stream)); });
}

void bind_pipeline(py::module_& module) {
  py::class_<Job>(module, "Job")
      .def(
          "wait_for", [](const Job& job, double time) { return job.wait_for(milliseconds_of(time)); },
          Released());
  py::class_<LogQueue, std::shared_ptr<LogQueue>>(module, "LogQueue")
      .def(py::init<>())
      .def("wait", &LogQueue::wait, Released())
      .def("close", &LogQueue::close)
      .def("take", [](LogQueue& queue) -> py::object {
        const std::optional<LogQueue::Message> message = queue.take();
        if (!message) return py::none();
        return py::make_tuple(static_cast<int>(message->first), text_of(message->second));
      });
  py::class_<SharedPipeline, Shared>(module, "Pipeline")
      .def(py::init<>())
      .def("load", load)
      .def("receive", receive, Released())
      .def("start", start)
      .def("push", push)
      .def("reload", reload)
      .def("set", set)
      .def("save_incident", save_incident)
      .def("limit_detectors",
           [](const Shared& shared, double time) {
             shared->grace->seconds = std::min(time, shared->grace->seconds.load());
           })
      .def("close", [](const Shared& shared) { return Job([=] { shared->close(); }); })
      .def("report", &SharedPipeline::report, Released())
      .def(
          "gpu",
          [](const Shared& shared) { return shared->use(std::optional<int>(), std::mem_fn(&Pipeline::gpu)); })
      .def("idle_for",
           [](const Shared& shared) {
             return std::chrono::duration<double>(
                        shared->use(std::chrono::nanoseconds(), std::mem_fn(&Pipeline::idle_for)))
                 .count();
           })
      .def(
          "request_stop", [](const Shared& shared) { shared->call(std::mem_fn(&Pipeline::request_stop)); },
          Released())
      .def(
          "end",
          [](const Shared& shared, const std::string& camera) {
            shared->call([&](Pipeline& pipeline) { pipeline.end(camera); });
          },
          Released())
      .def(
          "wait_for_room",
          [](const Shared& shared, const std::string& camera, double time) {
            return shared->use(true, [&](Pipeline& pipeline) {
              return pipeline.wait_for_room(camera, milliseconds_of(time));
            });
          },
          Released())
      .def(
          "wait_for",
          [](const Shared& shared, double time) {
            return shared->use(true,
                               [&](Pipeline& pipeline) { return pipeline.wait_for(milliseconds_of(time)); });
          },
          Released())
      .def("wait",
           [](const Shared& shared) { return Job([=] { shared->call(std::mem_fn(&Pipeline::wait)); }); });
}

py::object detector_capsule(py::object call) {
  constexpr const char* kName = "camlane.Detector";
  auto detector = std::make_unique<Detector>(detector_of(std::move(call), std::make_shared<Grace>()));
  PyObject* capsule = PyCapsule_New(detector.get(), kName, [](PyObject* done) {
    delete static_cast<Detector*>(PyCapsule_GetPointer(done, kName));
  });
  if (capsule == nullptr) throw py::error_already_set();
  std::ignore = detector.release();
  return py::reinterpret_steal<py::object>(capsule);
}

}  // namespace
}  // namespace camlane::python

PYBIND11_MODULE(_native, module) {
  namespace python = camlane::python;
  module.attr("VERSION") = CAMLANE_VERSION;
  python::bind_error(module);
  python::bind_tensor(module);
  python::bind_receiver(module);
  python::bind_pipeline(module);
  module.def("run_kernel", python::run_kernel);
  module.def("detector_capsule", python::detector_capsule);
  module.def("is_detector_thread", python::is_detector_thread);
}
