#include "pipeline/base/secrets.hpp"

#include "tests/pipeline/fakes.hpp"
#include "tests/support/environment.hpp"

namespace camlane::tests {
namespace {

void expect_shown(const std::string& text, const std::string& shown) {
  EXPECT_EQ(redact(text), shown);
  EXPECT_EQ(redact(shown), shown) << "messages are redacted more than once";
}

TEST(Secrets, EveryValueInAQueryIsHidden) {
  expect_shown("http://h/v?a=1&sig=x/y=&empty=&bare: refused",
               "http://h/v?a=***&sig=***&empty=&***: refused");
  expect_shown("\"rtsp://h?QUJDRA==\" failed", "\"rtsp://h?***\" failed");
  expect_shown("GET /v?p=1 HTTP/1.1", "GET /v?p=*** HTTP/1.1");
  expect_shown(R"(uri="rtsp://h/v\?p\=abc\&q\=def";)", R"(uri="rtsp://h/v\?p\=***&q\=***";)");
  expect_shown("frames/img?.png; did you mean \"flip\"?", "frames/img?.png; did you mean \"flip\"?");
}

TEST(Secrets, APasswordAndAQueryDoNotUncoverEachOther) {
  for (const char* url : {"rtsp://me:ONE?x=TWO@h/v?p=THREE", "http://h:80/v?mail=ONE@TWO&p=THREE"})
    EXPECT_THAT(redact(url), Not(::testing::ContainsRegex("ONE|TWO|THREE")));
}

TEST(Secrets, APropertyIsHiddenHoweverItIsSpacedOrQuoted) {
  expect_shown("src user-pw = a&b\"c latency=0", "src user-pw = *** latency=0");
  expect_shown("src user-pw\t=\n\"a \\\" b\" ! x", "src user-pw\t=\n\"***\" ! x");
  expect_shown("src proxy-pw ='a b' passphrase= a\\ b ! x", "src proxy-pw ='***' passphrase= *** ! x");
  expect_shown("x264enc key-int-max=30", "x264enc key-int-max=30");
  expect_shown("key: 'Authorization', value: 'Basic dTpw'", "key: 'Authorization', value: 'Basic ***'");
}

TEST(Secrets, ANameIsNeverTakenForOne) {
  parse_config(
      "cameras: [{name: 'door:1@north', uri: a}, {name: 'pass=west', uri: a}, {name: 'who?a=b', uri: a}, "
      "{name: orchard, uri: a}]",
      "test.yaml", fake_catalog());
  keep_secret("orchard");
  keep_secret("orchard99");
  for (const std::string name : {"door:1@north", "pass=west", "who?a=b", "orchard"}) {
    const std::string line = fmt::format("camera \"{0}\": {0}  rec/{0}/1.mkv rtsp://h:8554/{0}", name);
    expect_shown(line, line);
  }
  expect_shown("rtsp://me:orchard@h user-pw=orchard orchard99", "rtsp://me:***@h user-pw=*** ***");
}

}  // namespace
}  // namespace camlane::tests
