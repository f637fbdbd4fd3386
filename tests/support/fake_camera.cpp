// A live camera on loopback for tests:
//   fake-camera PORT h264|h264-late|h264-never|h265|mjpeg|http WIDTH HEIGHT [USER PASSWORD]
// It serves rtsp://127.0.0.1:PORT/cam with a sound track, or MJPEG over HTTP. h264-late has a key frame every
// 2.5 s, and each client joins just after one. h264-never is the same with one every 100 s.

#include <gst/app/gstappsink.h>
#include <gst/rtsp-server/rtsp-server.h>
#include <netinet/in.h>

#include <csignal>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

namespace {

void require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "fake-camera: %s\n", what);
  std::exit(1);
}

void serve_http(int port, const std::string& source) {
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  const int yes = 1;
  const sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  require(bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
              listen(listener, 4) == 0,
          "cannot listen");
  GstElement* pipeline =
      gst_parse_launch((source + " ! jpegenc ! appsink name=out drop=true max-buffers=1").c_str(), nullptr);
  require(
      pipeline != nullptr && gst_element_set_state(pipeline, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE,
      "cannot start");
  auto* frames = GST_APP_SINK(gst_bin_get_by_name(GST_BIN(pipeline), "out"));
  std::fputs("ready\n", stderr);
  for (int client = 0; (client = accept(listener, nullptr, nullptr)) >= 0; close(client)) {
    std::string bytes = "HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=frame\r\n\r\n";
    while (send(client, bytes.data(), bytes.size(), MSG_NOSIGNAL) > 0) {
      GstSample* sample = gst_app_sink_pull_sample(frames);
      require(sample != nullptr, "no frame");
      std::string jpeg(gst_buffer_get_size(gst_sample_get_buffer(sample)), '\0');
      gst_buffer_extract(gst_sample_get_buffer(sample), 0, jpeg.data(), jpeg.size());
      gst_sample_unref(sample);
      bytes = "--frame\r\nContent-Type: image/jpeg\r\nContent-Length: " + std::to_string(jpeg.size()) +
              "\r\n\r\n" + jpeg + "\r\n";
    }
  }
}

void ask_for_password(GstRTSPServer* server, GstRTSPMediaFactory* factory, const std::string& user,
                      const std::string& password) {
  GstRTSPAuth* auth = gst_rtsp_auth_new();
  gst_rtsp_auth_add_basic(
      auth, gst_rtsp_auth_make_basic(user.c_str(), password.c_str()),
      gst_rtsp_token_new(GST_RTSP_TOKEN_MEDIA_FACTORY_ROLE, G_TYPE_STRING, "viewer", nullptr));
  gst_rtsp_server_set_auth(server, auth);
  gst_rtsp_media_factory_add_role(factory, "viewer", GST_RTSP_PERM_MEDIA_FACTORY_ACCESS, G_TYPE_BOOLEAN, TRUE,
                                  GST_RTSP_PERM_MEDIA_FACTORY_CONSTRUCT, G_TYPE_BOOLEAN, TRUE, nullptr);
}

/// Drops the key frame that a client's stream would start with.
void join_late(GstRTSPMediaFactory* /*factory*/, GstRTSPMedia* media, gpointer /*data*/) {
  GstElement* join = gst_bin_get_by_name(GST_BIN(gst_rtsp_media_get_element(media)), "join");
  const auto drop_first = [](GstPad* pad, GstPadProbeInfo* info, gpointer) {
    gst_pad_remove_probe(pad, info->id);
    return GST_PAD_PROBE_DROP;
  };
  gst_pad_add_probe(gst_element_get_static_pad(join, "src"), GST_PAD_PROBE_TYPE_BUFFER, drop_first, nullptr,
                    nullptr);
}

void serve_rtsp(const std::vector<std::string>& arguments, const std::string& source) {
  const std::string quick = " tune=zerolatency speed-preset=ultrafast key-int-max=15 ";
  const std::map<std::string, std::string> codecs = {
      {"h264", "x264enc threads=1" + quick + "! rtph264pay config-interval=-1"},
      {"h264-late", "x264enc threads=1" + quick +
                        "key-int-max=75 option-string=scenecut=0 ! video/x-h264,stream-format=avc ! identity "
                        "name=join ! rtph264pay"},
      {"h264-never", "x264enc threads=1" + quick +
                         "key-int-max=3000 option-string=scenecut=0 ! video/x-h264,stream-format=avc ! "
                         "identity name=join ! rtph264pay"},
      {"h265",
       "x265enc" + quick +
           "option-string=pools=none:open-gop=0:log-level=error ! h265parse ! rtph265pay config-interval=-1"},
      {"mjpeg", "jpegenc ! rtpjpegpay"}};
  require(codecs.contains(arguments[2]), "no such codec");
  const bool has_sound = gst_element_factory_find("audiotestsrc") != nullptr;
  const std::string sound =
      has_sound
          ? " audiotestsrc is-live=true ! audio/x-raw,rate=8000,channels=1 ! alawenc ! rtppcmapay name=pay1"
          : "";
  GstRTSPMediaFactory* factory = gst_rtsp_media_factory_new();
  gst_rtsp_media_factory_set_launch(
      factory, ("( " + source + " ! " + codecs.at(arguments[2]) + " name=pay0" + sound + " )").c_str());
  gst_rtsp_media_factory_set_protocols(
      factory, static_cast<GstRTSPLowerTrans>(GST_RTSP_LOWER_TRANS_TCP | GST_RTSP_LOWER_TRANS_UDP));
  if (arguments[2].starts_with("h264-"))
    g_signal_connect(factory, "media-configure", G_CALLBACK(join_late), nullptr);
  GstRTSPAddressPool* loopback = gst_rtsp_address_pool_new();
  require(gst_rtsp_address_pool_add_range(loopback, "127.0.0.1", "127.0.0.1", 20000, 29999, 0) == TRUE,
          "no addresses");
  gst_rtsp_media_factory_set_address_pool(factory, loopback);
  GstRTSPServer* server = gst_rtsp_server_new();
  gst_rtsp_server_set_address(server, "127.0.0.1");
  gst_rtsp_server_set_service(server, arguments[1].c_str());
  if (arguments.size() == 7) ask_for_password(server, factory, arguments[5], arguments[6]);
  gst_rtsp_mount_points_add_factory(gst_rtsp_server_get_mount_points(server), "/cam", factory);
  require(gst_rtsp_server_attach(server, nullptr) != 0, "cannot listen");
  std::fputs("ready\n", stderr);
  g_main_loop_run(g_main_loop_new(nullptr, FALSE));
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv, argv + argc);
  require(argc == 5 || argc == 7, "usage: PORT CODEC WIDTH HEIGHT [USER PASSWORD]");
  std::signal(SIGPIPE, SIG_IGN);
  gst_init(nullptr, nullptr);
  const std::string source =
      "videotestsrc is-live=true horizontal-speed=2 ! video/x-raw,format=I420,framerate=30/1,width=" +
      arguments[3] + ",height=" + arguments[4];
  if (arguments[2] == "http") {
    serve_http(std::atoi(argv[1]), source);
  } else {
    serve_rtsp(arguments, source);
  }
}
