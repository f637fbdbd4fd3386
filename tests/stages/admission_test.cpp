#include "media/cameras/admission.hpp"

#include "tests/support/environment.hpp"

namespace camlane::tests {
namespace {

using pipeline::kMillisecond;
using pipeline::kSecond;

media::Packet h264_packet_at(int number) {
  media::Packet packet;
  packet.time = number * 20 * kMillisecond;
  packet.info.format =
      std::make_shared<const media::CodedFormat>(media::CodedFormat{.codec = media::VideoCodec::h264});
  return packet;
}

TEST(LoadShedder, FramesAtTheirOwnPaceAreDueAtOnce) {
  media::LoadShedder shedder;
  for (int number = 0; number < 50; ++number) {
    const pipeline::Nanos moment = kSecond + number * 20 * kMillisecond;
    EXPECT_EQ(shedder.due_time(h264_packet_at(number), moment, moment), moment);
  }
}

TEST(LoadShedder, ABurstIsSpreadButNotUntilItWouldBeShed) {
  media::LoadShedder shedder;
  pipeline::Nanos moment = kSecond;
  for (int number = 0; number < 1000; ++number) {
    moment = shedder.due_time(h264_packet_at(number), kSecond, moment);
    if (number <= 100) {
      EXPECT_EQ(moment, kSecond + number * 5 * kMillisecond);
    }
  }
  EXPECT_LT(moment, 2 * kSecond);
}

}  // namespace
}  // namespace camlane::tests
