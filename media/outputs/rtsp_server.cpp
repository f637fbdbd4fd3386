#include "media/outputs/rtsp_server.hpp"

#include <gst/app/gstappsrc.h>
#include <gst/rtsp-server/rtsp-server.h>

#include "media/gst/library.hpp"
#include "pipeline/base/thread.hpp"

namespace camlane::media {
namespace {

using StreamHandle = std::shared_ptr<RtspStream>;

template <class Callback>
void connect_stream(gpointer object, const char* signal, Callback* callback, const StreamHandle& stream) {
  g_signal_connect_data(
      object, signal, G_CALLBACK(callback), new StreamHandle(stream),
      [](gpointer data, GClosure*) { delete static_cast<StreamHandle*>(data); },
      static_cast<GConnectFlags>(0));
}

void on_unprepared(GstRTSPMedia* media, StreamHandle* stream) { (*stream)->remove_viewer(media); }

void on_media_configure(GstRTSPMediaFactory* /*factory*/, GstRTSPMedia* media, StreamHandle* stream) {
  (*stream)->add_viewer(media);
  connect_stream(media, "unprepared", on_unprepared, *stream);
}

/// A viewer that vanishes without TEARDOWN would otherwise be served until its session times out.
void on_client_closed(GstRTSPClient* client, gpointer /*data*/) {
  const auto end_session = [](GstRTSPClient* of, GstRTSPSession* session, gpointer) {
    gst_rtsp_session_pool_remove(own(gst_rtsp_client_get_session_pool(of)).get(), session);
    return GST_RTSP_FILTER_KEEP;
  };
  gst_rtsp_client_session_filter(client, end_session, nullptr);
}

bool is_watching(GstRTSPClient* client, const std::string& path) {
  GList* sessions = gst_rtsp_client_session_filter(client, nullptr, nullptr);
  bool found = false;
  for (const GList* item = sessions; item != nullptr; item = item->next) {
    gint matched = 0;
    const GstRTSPSessionMedia* media =
        gst_rtsp_session_get_media(GST_RTSP_SESSION(item->data), path.c_str(), &matched);
    // It also gives the media of a path that this one only starts with.
    found |= media != nullptr && matched == std::ssize(path);
  }
  g_list_free_full(sessions, g_object_unref);
  return found;
}

void on_client_connected(GstRTSPServer* /*server*/, GstRTSPClient* client, gpointer /*data*/) {
  g_signal_connect(client, "closed", G_CALLBACK(on_client_closed), nullptr);
}

}  // namespace

void RtspStream::add_viewer(GstRTSPMedia* media) {
  Owned<GstElement> source(
      gst_bin_get_by_name(GST_BIN(own(gst_rtsp_media_get_element(media)).get()), "frames"));
  const std::lock_guard lock(mutex_);
  if (source) viewers_.push_back({media, std::move(source)});
  wants_key_frame_ = true;
}

void RtspStream::remove_viewer(GstRTSPMedia* media) {
  const std::lock_guard lock(mutex_);
  viewers_.remove_if([&](const Viewer& viewer) { return viewer.media == media; });
}

bool RtspStream::has_viewers() const {
  const std::lock_guard lock(mutex_);
  return !viewers_.empty();
}

void RtspStream::send(const Packet& packet) {
  constexpr guint64 kMostWaitingBytes = 4'000'000;
  const std::lock_guard lock(mutex_);
  for (Viewer& viewer : viewers_) {
    auto* source = GST_APP_SRC(viewer.source.get());
    // A source that is starting has its clock before its base time. A frame stamped in between would be due
    // only after the machine's whole uptime, and all later ones would wait behind it.
    const bool is_playing = GST_STATE(source) == GST_STATE_PLAYING;
    const Owned<GstClock> clock(is_playing ? gst_element_get_clock(viewer.source.get()) : nullptr);
    viewer.in_step = clock && gst_app_src_get_current_level_bytes(source) < kMostWaitingBytes &&
                     (viewer.in_step || packet.is_key());
    if (!clock) wants_key_frame_ = true;
    if (!viewer.in_step) continue;
    gst_app_src_set_caps(source, packet.caps.get());
    GstBuffer* buffer = gst_buffer_copy(packet.data.get());
    GST_BUFFER_PTS(buffer) = GST_BUFFER_DTS(buffer) =
        gst_clock_get_time(clock.get()) - gst_element_get_base_time(viewer.source.get());
    viewer.in_step = gst_app_src_push_buffer(source, buffer) == GST_FLOW_OK;
  }
}

RtspServer::RtspServer(NetworkUri address) : address_(std::move(address)) {
  // An empty variable must not leave the stream open to all.
  if (!address_.passwords.empty() && (address_.user.empty() || address_.password().empty()))
    refuse("an rtsp:// output needs both a user and a password, or neither");
}

RtspServer::~RtspServer() {
  if (!thread_.joinable()) return;
  closing_ = true;
  g_main_context_wakeup(context_);
  thread_.join();
  gst_rtsp_server_client_filter(
      server_.get(), [](GstRTSPServer*, GstRTSPClient*, gpointer) { return GST_RTSP_FILTER_REMOVE; },
      nullptr);
  g_main_context_unref(context_);
}

void RtspServer::require_same_credentials(const NetworkUri& address) const {
  if (address.user != address_.user || address.password() != address_.password())
    refuse(
        "outputs on one RTSP port must have the same user and password, and changing those needs a restart");
}

void RtspServer::listen() {
  start_gstreamer();
  server_.reset(gst_rtsp_server_new());
  gst_rtsp_server_set_address(server_.get(), address_.host.c_str());
  gst_rtsp_server_set_service(server_.get(), std::to_string(address_.port).c_str());
  gst_rtsp_thread_pool_set_max_threads(own(gst_rtsp_server_get_thread_pool(server_.get())).get(), 32);
  g_signal_connect(server_.get(), "client-connected", G_CALLBACK(on_client_connected), nullptr);
  if (!address_.user.empty()) {
    const Owned<GstRTSPAuth> auth(gst_rtsp_auth_new());
    GstRTSPToken* token =
        gst_rtsp_token_new(GST_RTSP_TOKEN_MEDIA_FACTORY_ROLE, G_TYPE_STRING, "viewer", nullptr);
    gst_rtsp_auth_set_supported_methods(auth.get(), GST_RTSP_AUTH_DIGEST);
    gst_rtsp_auth_add_digest(auth.get(), address_.user.c_str(), address_.password().c_str(), token);
    gst_rtsp_token_unref(token);
    gst_rtsp_server_set_auth(server_.get(), auth.get());
  }
  GError* error = nullptr;
  GSource* connections = gst_rtsp_server_create_source(server_.get(), nullptr, &error);
  if (connections == nullptr)
    refuse("cannot listen on {}:{}: {}", address_.host, address_.port,
           error != nullptr ? own(error)->message : "no such address");
  context_ = g_main_context_new();
  g_source_attach(connections, context_);
  GSource* sweep = g_timeout_source_new_seconds(2);
  const auto end_silent_sessions = [](gpointer server) -> gboolean {
    gst_rtsp_session_pool_cleanup(own(gst_rtsp_server_get_session_pool(GST_RTSP_SERVER(server))).get());
    return G_SOURCE_CONTINUE;
  };
  g_source_set_callback(sweep, end_silent_sessions, server_.get(), nullptr);
  g_source_attach(sweep, context_);
  thread_ = start_thread([this, connections, sweep] {
    while (!closing_) g_main_context_iteration(context_, TRUE);
    for (GSource* source : {connections, sweep}) {
      g_source_destroy(source);
      g_source_unref(source);
    }
  });
}

RtspMount::~RtspMount() { server_->unmount(path_); }

std::shared_ptr<RtspMount> RtspServer::serve(const std::string& path, Codec codec) {
  const std::lock_guard lock(mutex_);
  if (!thread_.joinable()) listen();
  if (mounts_.contains(path)) {
    const std::shared_ptr<RtspMount> mount = mounts_.at(path).lock();
    return mount && mount->codec() == codec ? mount : nullptr;
  }
  auto mount = std::make_shared<RtspMount>(shared_from_this(), path, codec);
  add_factory(path, codec, mount->stream());
  mounts_[path] = mount;
  return mount;
}

void RtspServer::unmount(const std::string& path) {
  const std::lock_guard lock(mutex_);
  if (mounts_.erase(path) == 0) return;
  gst_rtsp_mount_points_remove_factory(own(gst_rtsp_server_get_mount_points(server_.get())).get(),
                                       path.c_str());
  const auto drop_if_watching = [](GstRTSPServer*, GstRTSPClient* client, gpointer watched) {
    return is_watching(client, *static_cast<std::string*>(watched)) ? GST_RTSP_FILTER_REMOVE
                                                                    : GST_RTSP_FILTER_KEEP;
  };
  std::string watched = path;
  gst_rtsp_server_client_filter(server_.get(), drop_if_watching, &watched);
}

void RtspServer::add_factory(const std::string& path, Codec codec,
                             const std::shared_ptr<RtspStream>& stream) {
  const std::string launch = fmt::format(
      "appsrc name=frames is-live=true format=time max-bytes=0 ! {0}parse config-interval=-1 ! rtp{0}pay "
      "name=pay0 pt=96",
      name_of(codec));
  parse_chain(launch);
  GstRTSPMediaFactory* factory = gst_rtsp_media_factory_new();
  gst_rtsp_media_factory_set_launch(factory, ("( " + launch + " )").c_str());
  gst_rtsp_media_factory_set_protocols(
      factory, static_cast<GstRTSPLowerTrans>(GST_RTSP_LOWER_TRANS_TCP | GST_RTSP_LOWER_TRANS_UDP));
  if (!address_.user.empty()) {
    gst_rtsp_media_factory_add_role(factory, "viewer", GST_RTSP_PERM_MEDIA_FACTORY_ACCESS, G_TYPE_BOOLEAN,
                                    TRUE, GST_RTSP_PERM_MEDIA_FACTORY_CONSTRUCT, G_TYPE_BOOLEAN, TRUE,
                                    nullptr);
  }
  if (g_hostname_is_ip_address(address_.host.c_str()) == TRUE && address_.host != "0.0.0.0" &&
      address_.host != "::") {
    // Keeps the UDP sockets on that address too.
    const Owned<GstRTSPAddressPool> pool(gst_rtsp_address_pool_new());
    if (gst_rtsp_address_pool_add_range(pool.get(), address_.host.c_str(), address_.host.c_str(), 20000,
                                        29999, 0) == TRUE)
      gst_rtsp_media_factory_set_address_pool(factory, pool.get());
  }
  connect_stream(factory, "media-configure", on_media_configure, stream);
  gst_rtsp_mount_points_add_factory(own(gst_rtsp_server_get_mount_points(server_.get())).get(), path.c_str(),
                                    factory);
}

}  // namespace camlane::media
