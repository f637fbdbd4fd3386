#include <random>

#include "media/network/authorizer.hpp"
#include "media/network/jpeg_splitter.hpp"
#include "media/network/rtp_depacketizer.hpp"
#include "media/network/rtp_sequencer.hpp"
#include "media/network/rtsp_messages.hpp"
#include "media/network/sdp.hpp"
#include "tests/support/environment.hpp"

namespace camlane::tests {
namespace {

using namespace std::string_literals;  // NOLINT(google-build-using-namespace)
using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// Calls `add` with the bytes in pieces of random sizes.
void in_pieces(std::string_view bytes, unsigned seed, const std::function<void(std::string_view)>& add) {
  std::mt19937 dice(seed);
  while (!bytes.empty()) {
    const std::string_view piece = bytes.substr(0, 1 + dice() % 9);
    bytes.remove_prefix(piece.size());
    add(piece);
  }
}

TEST(RtspParser, FindsMessagesAndDataHoweverTheBytesAreCut) {
  const std::string stream =
      "RTSP/1.0 200 OK\nCSEQ : 1\nContent-Length: 4\n\nv=0\n"
      "$\0\0\3\x80yz"
      "\x01LEFT over $ of a torn packet\x02"
      "SET_PARAMETER rtsp://a/b RTSP/1.0\r\nCSeq: 7\r\n\r\n"
      "$\1\0\1\x81"s;
  for (unsigned seed = 0; seed < 50; ++seed) {
    media::RtspParser parser;
    std::vector<std::string> found;
    in_pieces(stream, seed, [&](std::string_view piece) {
      parser.add(piece);
      while (const auto item = parser.next()) {
        if (const auto* data = std::get_if<media::InterleavedData>(&*item)) {
          found.push_back(fmt::format("{} bytes on {}", data->bytes.size(), data->channel));
        } else {
          const auto& message = std::get<media::RtspMessage>(*item);
          found.push_back(fmt::format("{} {} {}", message.status(), message.header("cseq"), message.body));
        }
      }
    });
    EXPECT_THAT(found, ElementsAre("200 1 v=0\n", "3 bytes on 0", "0 7 ", "1 bytes on 1")) << seed;
  }
}

TEST(RtspParser, RefusesAnAnswerWithNoEnd) {
  for (const std::string& rest : {"X: " + std::string(70'000, 'a'), "Content-Length: 2000000\r\n\r\n"s}) {
    media::RtspParser parser;
    parser.add("RTSP/1.0 200 OK\r\n" + rest);
    EXPECT_THROW(parser.next(), std::runtime_error);
  }
}

TEST(Authorizer, TriesEachSchemeOnceFromTheStrongest) {
  const std::vector<std::string> offer = {
      R"(Basic realm="r", Digest realm="a, \"b\"", nonce="n")",
      R"(Digest realm="r", nonce="n", algorithm=SHA-256, qop="auth-int, auth")"};
  media::Authorizer authorizer("user", "pass");
  EXPECT_EQ(authorizer.answer("PLAY", "rtsp://h/"), "");
  ASSERT_TRUE(authorizer.note_challenges(offer));
  EXPECT_THAT(authorizer.answer("PLAY", "rtsp://h/"), HasSubstr("algorithm=SHA-256, qop=auth, nc=00000001"));
  EXPECT_THAT(authorizer.answer("PLAY", "rtsp://h/"), HasSubstr("nc=00000002"));
  ASSERT_TRUE(authorizer.note_challenges(offer));
  EXPECT_THAT(authorizer.answer("PLAY", "rtsp://h/"), HasSubstr(R"(realm="a, \"b\"")"));
  ASSERT_TRUE(authorizer.note_challenges(offer));
  EXPECT_EQ(authorizer.answer("PLAY", "rtsp://h/"), "Basic dXNlcjpwYXNz");
  EXPECT_FALSE(authorizer.note_challenges(offer));
}

TEST(Sdp, TheControlFollowsTheWholeBaseAndSetsNeedNoPadding) {
  const media::SdpTrack track = media::find_video_track(
      "v=0\r\nm=audio 0 RTP/AVP 8\r\na=control:sound\r\nm=video 0 RTP/AVP 35\r\na=rtpmap:35 h264/90000 \r\n"
      "a=fmtp:35 packetization-mode=1; sprop-parameter-sets=Z0IAHg,\r\na=control:trackID=1\r\n",
      "rtsp://h/live?channel=1");
  EXPECT_THAT(track.urls, ElementsAre("rtsp://h/live?channel=1/trackID=1"));
  EXPECT_EQ(track.codec, media::VideoCodec::h264);
  EXPECT_EQ(track.payload_type, 35);
  EXPECT_EQ(track.parameter_sets, "\0\0\0\1\x67\x42\0\x1E"s);
  EXPECT_THROW(media::find_video_track("v=0\r\nm=audio 0 RTP/AVP 8\r\n", "rtsp://h/"), std::runtime_error);
}

TEST(Sdp, APathIsTriedFromTheRootFirstAndARelativeSessionControlIsIgnored) {
  const media::SdpTrack track = media::find_video_track(
      "v=0\r\na=control:live\r\nm=video 0 RTP/AVP 26\r\na=control:/live/1\r\n", "rtsp://h:8554/live/");
  EXPECT_EQ(track.session_url, "rtsp://h:8554/live/");
  EXPECT_THAT(track.urls, ElementsAre("rtsp://h:8554/live/1", "rtsp://h:8554/live/live/1"));
}

std::string rtp_numbered(int sequence) {
  return "\x80\x60"s + static_cast<char>(sequence >> 8) + static_cast<char>(sequence) + std::string(9, '\0');
}

TEST(RtpSequencer, WaitsOnlyForWhatIsMissing) {
  std::vector<std::string> seen;
  media::RtpSequencer sequencer(100, [&](const media::RtpPacket& packet, bool follows_loss) {
    seen.push_back((follows_loss ? "gap " : "") + std::to_string(packet.sequence));
  });
  const auto add = [&](int sequence, int moment) {
    const std::string bytes = rtp_numbered(sequence);
    sequencer.add(media::parse_rtp(bytes).value_or(media::RtpPacket()), moment);
  };
  for (const int sequence : {65534, 0, 65535, 0, 1, 3}) add(sequence, 0);
  sequencer.advance(99);
  EXPECT_THAT(seen, ElementsAre("65534", "65535", "0", "1"));
  sequencer.advance(100);
  add(2, 101);
  EXPECT_THAT(seen, ElementsAre("65534", "65535", "0", "1", "gap 3"));
  for (int sequence = 60000; sequence < 60100; ++sequence) add(sequence, 102);
  EXPECT_EQ(seen.back(), "60099");
}

class Depacketizer : public ::testing::Test {
 protected:
  void add(const std::string& payload, std::uint32_t timestamp, bool marker, bool follows_loss = false) {
    depacketizer.add({.marker = marker, .timestamp = timestamp, .payload = payload}, follows_loss, 0);
  }

  const std::string first_slice = "\x41\x80";
  const std::string later_slice = "\x41\x40";
  /// Each frame's timestamp and number of units, and what was lost.
  std::vector<std::string> frames;
  media::RtpDepacketizer depacketizer{
      media::VideoCodec::h264, [this](const media::RtpFrame& frame) {
        frames.push_back(
            fmt::format("{}:{}{}{}", frame.timestamp, std::count(frame.bytes.begin(), frame.bytes.end(), 1),
                        frame.is_damaged ? " damaged" : "", frame.follows_loss ? " after loss" : ""));
      }};
};

TEST_F(Depacketizer, AMarkedFrameIsNotHeldOnceMarkersHaveHeld) {
  add(first_slice, 10, true);
  add("\x67x", 10, true);
  add("\x7C\x85\x80", 20, false);
  add("\x7C\x45y", 20, true);
  EXPECT_THAT(frames, ElementsAre("10:1", "20:2"));
}

TEST_F(Depacketizer, TheFirstFrameWaitsOnlyForMoreSlices) {
  add(first_slice, 10, true);
  depacketizer.advance(10 * pipeline::kMillisecond);
  EXPECT_TRUE(frames.empty());
  depacketizer.advance(pipeline::kSecond / 10);
  EXPECT_THAT(frames, ElementsAre("10:1"));
}

TEST_F(Depacketizer, AMarkerOnEverySliceOrOnNoneCutsNoFrame) {
  for (const std::uint32_t timestamp : {10, 20, 30, 40}) {
    add(first_slice, timestamp, timestamp < 30);
    add(later_slice, timestamp, timestamp < 30);
  }
  EXPECT_THAT(frames, ElementsAre("10:2", "20:2", "30:2"));
}

TEST_F(Depacketizer, EachLossIsToldOnce) {
  add(first_slice, 10, true);
  add("\x7C\x81\x80", 20, false);
  add("\x7C\x41z", 20, true, true);
  add(first_slice, 40, true, true);
  add(later_slice, 50, true, true);
  add(first_slice, 60, false);
  add(first_slice, 70, true, true);
  EXPECT_THAT(frames,
              ElementsAre("10:1", "20:1 damaged", "40:1 after loss", "50:1 damaged", "60:1 damaged", "70:1"));
}

TEST(JpegSplitter, FindsWholePicturesInAnyWrapping) {
  const std::string thumbnail = "\xFF\xE1\0\x08\xFF\xD8\xFF\xDA\xFF\xD9"s;
  const std::string body = "\xFF\xC0\0\x07\x08\0\x02\0\x03\xFF\xDA\0\x02z\xFF\0\xFF\xD0z"s;
  const std::string whole = "\xFF\xD8" + thumbnail + body + "\xFF\xD9";
  const std::string endless = "\xFF\xD8" + body;
  const std::string stream =
      "z\xFF\xD9\n--edge\nX-Timestamp: 1.5\n\n" + whole + endless + whole + "\r\n--other\r\n";
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::vector<std::string> pictures;
    std::vector<pipeline::Nanos> times;
    media::JpegSplitter splitter([&](const media::JpegPicture& picture) {
      EXPECT_EQ(picture.size, (pipeline::Size{3, 2}));
      EXPECT_EQ(picture.is_cut_short, picture.bytes == endless);
      pictures.emplace_back(picture.bytes);
      times.push_back(picture.time.value_or(0));
    });
    in_pieces(stream, seed, [&](std::string_view piece) { splitter.add(piece); });
    EXPECT_THAT(pictures, ElementsAre(whole, endless, whole)) << seed;
    EXPECT_THAT(times, ElementsAre(1'500'000'000, 0, 0)) << seed;
  }
}

}  // namespace
}  // namespace camlane::tests
