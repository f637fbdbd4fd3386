#include "pipeline/config/tables.hpp"

#include "kernels/image.hpp"

namespace camlane::pipeline {
namespace {

using namespace param;  // NOLINT(google-build-using-namespace): the tables read better without the prefix.

constexpr double kDay = 86400;

ParamTable top_table() {
  return {
      integer("version", kConfigVersion, 1, kConfigVersion, "The format of this file."),
      choice("backend", {"auto", "cuda", "cpu"}, "Where the stages run. auto takes the GPU if there is one."),
      integer("gpu", 0, 0, 255, "Which card, as `camlane devices` numbers them."),
      choice("streams", {"per_stage", "serial"},
             "serial runs one frame at a time on one stream, for comparison."),
      choice("transfers", {"auto", "copy", "mapped"},
             "How frames reach the GPU. auto maps them on an integrated GPU, and else copies."),
      section("cameras", "The inputs.").required(),
      section("stages", "What is done to each frame, in order."),
      section("outputs", "Where the results go."),
      section("sync", "How joins match frames."),
      section("log", "The log and its tables."),
      section("record", "Keeps what the cameras send, for replay."),
      section("web", "Serves the live page and metrics."),
  };
}

ParamTable camera_table() {
  return {
      text("name", "Its name in logs, paths and `cameras` lists. The default is cam0, cam1 and so on."),
      text("uri", "A file, /dev/videoN, csi://N, rtsp://, http://, test://, gst:FRAGMENT or app://.")
          .required(),
      integer("width", {}, 1, kernels::kMaxImageSide,
              "The width to ask a device for, or to expect of a network camera. 1280 for test://."),
      integer("height", {}, 1, kernels::kMaxImageSide, "Likewise the height. 720 for test://."),
      number("fps", {}, 0.01, 10000, "Likewise the frame rate. 30 for test:// and pictures."),
      optional_choice(
          "codec", {"h264", "h265", "mjpeg", "raw"},
          "What a live camera sends, for `camlane profile` to stand in for it while it is absent."),
      optional_choice("format", {"rgb", "nv12"},
                      "The pixel format to deliver. The default is what the source has; rgb for test://."),
      choice("decoder", {"auto", "hardware", "software"},
             "auto tries the hardware when the stages run on a GPU, then software."),
      optional_choice("colorimetry", {"bt601", "bt709", "bt2020"}, "Overrides the stream's colour matrix."),
      optional_choice("range", {"limited", "full"}, "Overrides the stream's colour range."),
      boolean("loop", false, "Repeats a file."),
      boolean("live", {},
              "For test://, gst: and app://: a live camera keeps its own pace and may drop frames. test:// "
              "and app:// are live by default; gst: is if its source is."),
      number("timeout_s", 3, 0.1, kDay, "A live camera counts as lost after this long without a frame."),
      choice("transport", {"tcp", "udp"}, "How RTSP carries the video."),
      integer("latency_ms", 100, 0, 60000, "How long RTSP waits for late packets."),
  };
}

ParamTable stage_table() {
  return {
      text("type", "Which stage, as `camlane stages` lists them.").required(),
      text("name", "The default is its type; a second of the type gets -2."),
      names("from", "The stage that it reads, or decode. The default is the one before. Joins take a list."),
      names("cameras", "Limits it to these cameras. The rest pass through."),
      section("per_camera", "Other parameters for some cameras, by name."),
  };
}

ParamTable output_table() {
  return {
      text("uri", "A path (.mp4, .mkv, .ts, .png, .jpg, .rgba), null, display, rtsp:// or gst:FRAGMENT.")
          .required(),
      text("name", "Its row in the tables. The default is output, then output-2."),
      text("from", "The stage that it takes, or decode. The default is the last."),
      names("cameras", "Limits it to these cameras."),
      choice("codec", {"h264", "h265"}, "For video and rtsp://."),
      choice("encoder", {"auto", "hardware", "software"},
             "auto takes a hardware encoder if its trial frame decodes again."),
      integer("bitrate_kbps", {}, 10, 1000000,
              "For video and rtsp://. The default follows size and rate: about 8000 at 1080p30."),
      number("segment_s", {}, 0.1, kDay, "Starts a new video file this often."),
      number("max_gb", {}, 1e-6, 1e6,
             "Removes this output's oldest video files, over all runs, to stay under this size. Segments "
             "then default to 60 s."),
      integer("every", 1, 1, 1e9, "Writes only the pictures whose frame number is a multiple of this."),
      boolean("download", true, "For null: false leaves the frames on the GPU."),
      boolean("overwrite", false, "Replaces existing files. An input is never replaced."),
  };
}

std::map<std::string, ParamTable> all_tables() {
  ParamSpec listen = text("listen", "The address and port. Any but loopback needs a token.");
  listen.fallback = std::string("127.0.0.1:8080");
  return {
      {"", top_table()},
      {"cameras", camera_table()},
      {"stages", stage_table()},
      {"outputs", output_table()},
      {"sync",
       {number("tolerance_ms", {}, 0, 60000,
               "How far ahead of a set's time a frame may be. The default is half a frame of the fastest "
               "camera."),
        number("timeout_ms", 100, 0, 60000, "How long a set waits for a live camera's frame.")}},
      {"log",
       {number("interval", 1, 0, kDay, "Seconds between tables; 0 leaves only the summary."),
        choice("level", {"info", "trace", "debug", "warn", "error", "critical", "off"},
               "The least that is logged."),
        path("file", "Also logs to this file, which rotates."),
        choice("format", {"text", "json"},
               "json writes JSON lines to the file, or to standard error if there is none."),
        number("max_mb", 10, 0.001, 1e6, "The size at which the file rotates."),
        integer("files", 5, 1, 1000, "How many files are kept.")}},
      {"record",
       {path("dir", "Each run gets a new folder in here.").required(),
        number("segment_s", 60, 0.1, kDay, "Starts a new file this often, at a key frame."),
        number("max_gb", {}, 1e-6, 1e6,
               "Removes the oldest segments, over all runs, to stay under this size.")}},
      {"web", {listen, text("token", "What clients must send as `Authorization: Bearer`.")}},
  };
}

}  // namespace

const ParamTable& table_of(const std::string& section) {
  static const std::map<std::string, ParamTable> kTables = all_tables();
  return kTables.at(section);
}

}  // namespace camlane::pipeline
