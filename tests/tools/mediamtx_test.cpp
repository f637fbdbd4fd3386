#include "tests/support/watched_cameras.hpp"

namespace camlane::tests {

namespace {

/// A server and a sender that share no code or assumption with camlane or with its scripted camera.
class MediaMtx : public WatchedCameras {
 protected:
  [[nodiscard]] std::unique_ptr<Process> serve() const {
    // RTP needs an even port, and RTCP the next.
    int rtp_port = std::stoi(free_port());
    while (rtp_port % 2 != 0) rtp_port = std::stoi(free_port());
    const json config = {
        {"rtspAddress", address},
        {"rtspTransports", {"tcp", "udp"}},
        {"rtpAddress", "127.0.0.1:" + std::to_string(rtp_port)},
        {"rtcpAddress", "127.0.0.1:" + std::to_string(rtp_port + 1)},
        {"rtspAuthMethods", {"digest"}},
        {"authInternalUsers",
         {{{"user", "sender"}, {"pass", "sender"}, {"permissions", {{{"action", "publish"}}}}},
          {{"user", "viewer"}, {"pass", "s3same"}, {"permissions", {{{"action", "read"}}}}}}},
        {"rtmp", false},
        {"hls", false},
        {"webrtc", false},
        {"srt", false},
        {"paths", {{"all_others", json::object()}}},
    };
    write("m.yml", config.dump());
    return start("mediamtx m.yml >&2");
  }

  const std::string address = "127.0.0.1:" + free_port();
};
ON_BOTH_BACKENDS(MediaMtx);

TEST_P(MediaMtx, KeyFramesUpToTenSecondsApartAreWaitedFor) {
  SKIP_UNLESS(has_program("mediamtx") && has_program("ffmpeg"), "MediaMTX", "CAMLANE_REQUIRE_MEDIAMTX")
  std::vector<fs::path> clips;
  for (const int seconds : {1, 2, 5, 10}) {
    const std::string interval = std::to_string(25 * seconds);
    clips.push_back(from_ffmpeg("keys-" + interval + ".mp4", numbered(250, kX264 + " -bf 0 -g " + interval)));
  }
  const auto server = serve();
  ASSERT_TRUE(server->logs("[RTSP]")) << server->log();

  std::vector<std::unique_ptr<Process>> senders;
  std::vector<std::string> cameras;
  for (const fs::path& clip : clips) {
    const std::string place = address + "/" + clip.stem().string();
    senders.push_back(start("ffmpeg -v error -re -stream_loop -1 -i " + in_quotes(clip) +
                            " -c copy -f rtsp -rtsp_transport tcp rtsp://sender:sender@" + place));
    cameras.push_back("uri: 'rtsp://viewer:s3same@" + place + "', transport: tcp");
    cameras.push_back("uri: 'rtsp://" + place + "', transport: udp, user: viewer, password: s3same");
  }
  ASSERT_TRUE(eventually([&] { return count_of(server->log(), "is publishing") == std::ssize(clips); }))
      << server->log();
  // So that every first key frame has gone by.
  pause_for(0.5);

  const int frames = 40;
  configure(cameras);
  const Outcome outcome = expect(0, camlane("run c.yaml --duration 40 --frames " + std::to_string(frames)));
  EXPECT_THAT(outcome.err, Not(HasSubstr("is lost")));
  EXPECT_EQ(count_of(server->log(), "is reading"), std::ssize(cameras)) << server->log();
  for (std::size_t i = 0; i < cameras.size(); ++i) {
    SCOPED_TRACE(cameras[i]);
    expect_unbroken(i, clips[i / 2], frames);
    expect_even_recording(i, clips[i / 2], frames);
  }
}

}  // namespace

}  // namespace camlane::tests
