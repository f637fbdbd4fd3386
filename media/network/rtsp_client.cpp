#include "media/network/rtsp_client.hpp"

#include <glib.h>

namespace camlane::media {
namespace {

constexpr int kUnauthorized = 401;
constexpr int kUnsupportedTransport = 461;
constexpr int kBusy = 503;

/// Of a range such as `interleaved=0-1`. With one number, the second is the next.
std::optional<std::pair<int, int>> pair_in(const std::string& transport, std::string_view name) {
  const std::vector<std::string> parts = split(parameter_of(transport, name), '-');
  const std::optional<double> first = parse_number(parts.front());
  const std::optional<double> second = parts.size() > 1 ? parse_number(parts[1]) : std::nullopt;
  if (!first || *first < 0 || *first > 65535) return {};
  return std::pair(static_cast<int>(*first),
                   static_cast<int>(std::clamp(second.value_or(*first + 1), 0.0, 65535.0)));
}

/// An RTCP report on no source, and the name that must come with it.
std::string receiver_report(std::uint32_t ssrc) {
  const std::uint32_t ordered = g_htonl(ssrc);
  const std::string sender(reinterpret_cast<const char*>(&ordered), sizeof ordered);
  return std::string("\x80\xC9\0\1", 4) + sender + std::string("\x81\xCA\0\4", 4) + sender +
         std::string("\1\7camlane\0\0\0", 12);
}

}  // namespace

RtspClient::RtspClient(NetworkCamera& camera, const Flag& stop, std::function<void()> on_answer)
    : camera_(camera),
      stop_(stop),
      on_answer_(std::move(on_answer)),
      address_(camera.settings.address),
      authorizer_(address_.user, camera.password()),
      ssrc_(g_random_int()) {
  const RtspMessage description = describe();
  std::string base = description.header("content-base");
  if (base.empty()) base = description.header("content-location");
  if (!lower(base).starts_with("rtsp")) base = request_url_of(address_);
  track_ = find_video_track(description.body, base);
  set_up();
}

RtspClient::~RtspClient() {
  on_packet_ = nullptr;
  if (!connection_) return;
  try {
    send("TEARDOWN", track_.session_url);
    // Closing on unread video resets the connection, and the camera might not read the request.
    const Nanos deadline = now() + kNetworkPollMs * kMillisecond;
    while (now() < deadline && !take_answer()) connection_->receive(kNetworkPollMs / 4);
  } catch (const std::exception& error) {
    log::debug("RTSP: TEARDOWN: {}", error.what());
  }
}

void RtspClient::connect() { connection_.emplace(address_, camera_.settings, stop_); }

RtspMessage RtspClient::describe() {
  constexpr int kMostRedirects = 5;
  for (int redirects = 0;; ++redirects) {
    connect();
    RtspMessage answer = request("OPTIONS", request_url_of(address_));
    if (answer.header("public").find("GET_PARAMETER") != std::string::npos)
      keep_alive_method_ = "GET_PARAMETER";
    // Not every camera knows OPTIONS, but a second wrong password would bring a lock-out nearer.
    if (answer.status() != kUnauthorized && answer.status() / 100 != 3)
      answer = request("DESCRIBE", request_url_of(address_), "Accept: application/sdp\r\n");
    const std::string location = answer.header("location");
    // A redirect must not take the password out of TLS.
    const bool may_follow = scheme_of(location) == address_.scheme || scheme_of(location) == "rtsps";
    if (answer.status() / 100 != 3 || !may_follow || redirects == kMostRedirects) {
      require_success(answer);
      return answer;
    }
    address_ = parse_network_uri(location);
    authorizer_ = address_.user.empty() ? Authorizer(camera_.settings.address.user, camera_.password())
                                        : Authorizer(address_.user, address_.password());
  }
}

void RtspClient::set_up() {
  const RtspTransport wanted = camera_.settings.transport;
  // Video over UDP would not be encrypted.
  const bool may_fall_back = wanted == RtspTransport::automatic && address_.scheme != "rtsps";
  const RtspMessage answer = wanted == RtspTransport::udp ? ask_for_udp() : ask_for_tcp(may_fall_back);
  if (answer.status() == kUnsupportedTransport) {
    fail("{} does not send video over {}{}", camera_.settings.address.without_credentials(),
         may_fall_back ? "TCP or UDP" : (udp_ ? "UDP" : "TCP"),
         wanted == RtspTransport::automatic ? "" : "; set transport: auto");
  }
  require_success(answer);
  note_transport(answer);
}

RtspMessage RtspClient::ask_for_tcp(bool may_fall_back) {
  try {
    RtspMessage answer = ask_for("RTP/AVP/TCP;unicast;interleaved=0-1");
    const std::string transport = answer.header("transport");
    const bool offers_udp = pair_in(transport, "server_port") && !pair_in(transport, "interleaved");
    // Those two say nothing of TCP.
    const bool is_refused =
        answer.is_success() ? offers_udp : answer.status() != kUnauthorized && answer.status() != kBusy;
    if (!may_fall_back || !is_refused) return answer;
  } catch (const HungUp&) {
    if (!may_fall_back) throw;
    connect();
  }
  RtspMessage answer = ask_for_udp();
  if (answer.is_success())
    log::info("{} refuses TCP, so its video comes over UDP", camera_.settings.address.without_credentials());
  return answer;
}

RtspMessage RtspClient::ask_for_udp() {
  const int port = udp_.emplace(connection_->socket()).rtp_port();
  return ask_for(fmt::format("RTP/AVP;unicast;client_port={}-{}", port, port + 1));
}

RtspMessage RtspClient::ask_for(const std::string& transport) {
  RtspMessage answer;
  for (const std::string& url : track_.urls) {
    answer = request("SETUP", url, "Transport: " + transport + "\r\n");
    if (answer.is_success() || answer.status() == kUnauthorized || answer.status() == kUnsupportedTransport)
      break;
  }
  return answer;
}

void RtspClient::note_transport(const RtspMessage& answer) {
  const std::string session = answer.header("session");
  session_ = trimmed(std::string_view(session).substr(0, session.find(';')));
  // The standard's 60 s holds where none is stated, though some cameras give up sooner.
  const double timeout_s = std::clamp(parse_number(parameter_of(session, "timeout")).value_or(60), 1.0, 45.0);
  keep_alive_interval_ = from_seconds(timeout_s / 3);
  const std::string transport = answer.header("transport");
  if (const auto channels = pair_in(transport, "interleaved")) {
    rtp_channel_ = channels->first;
    udp_.reset();
  }
  if (const auto ports = pair_in(transport, "server_port"); ports && udp_)
    udp_->connect(ports->first, ports->second);
}

void RtspClient::play(std::function<void(std::string_view)> on_packet) {
  on_packet_ = std::move(on_packet);
  require_success(request("PLAY", track_.session_url, "Range: " + track_.range + "\r\n"));
  next_keep_alive_ = now() + keep_alive_interval_;
  // The first packets may have come with the answer.
  take_answer();
}

void RtspClient::receive_answers(int timeout_ms) {
  connection_->receive(timeout_ms, udp_ ? udp_->rtp_socket() : -1);
  while (const std::optional<RtspMessage> answer = take_answer()) {
    if (answer->is_success()) {
      authorizer_.note_success();
    } else if (answer->status() == kUnauthorized) {
      if (authorizer_.note_challenges(answer->all("www-authenticate"))) keep_alive();
    } else if (std::exchange(keep_alive_method_, "OPTIONS") != "OPTIONS") {
      keep_alive();
    }
  }
}

void RtspClient::receive(int timeout_ms) {
  check_stop(stop_);
  try {
    if (now() >= next_keep_alive_) keep_alive();
    if (connection_) receive_answers(timeout_ms);
  } catch (const HungUp&) {
    // Over UDP a session outlives its connection, and some cameras close that once they play.
    if (!udp_) throw;
    connection_.reset();
  }
  if (udp_ && !connection_) udp_->wait(timeout_ms);
  // Not without end, so that a flood cannot keep the rest from being done.
  constexpr int kMostAtOnce = 1024;
  for (int count = 0; udp_ && count < kMostAtOnce; ++count) {
    const std::optional<std::string_view> packet = udp_->receive();
    if (!packet) break;
    on_packet_(*packet);
  }
  if (now() >= next_report_) send_receiver_report();
}

void RtspClient::keep_alive() {
  next_keep_alive_ = now() + keep_alive_interval_;
  if (!connection_) connect();
  send(keep_alive_method_, track_.session_url);
}

/// Some servers count only these as a sign of life.
void RtspClient::send_receiver_report() {
  next_report_ = now() + std::min(5 * kSecond, keep_alive_interval_);
  const std::string report = receiver_report(ssrc_);
  if (udp_) {
    udp_->send_rtcp(report);
    return;
  }
  const std::string framing = {'$', static_cast<char>(rtp_channel_ + 1), 0, static_cast<char>(report.size())};
  connection_->send(framing + report);
}

void RtspClient::send(const std::string& method, const std::string& url, const std::string& headers) {
  std::string text = fmt::format("{} {} RTSP/1.0\r\nCSeq: {}\r\nUser-Agent: camlane\r\n{}", method, url,
                                 ++sequence_, headers);
  if (!session_.empty()) text += "Session: " + session_ + "\r\n";
  if (const std::string answer = authorizer_.answer(method, url); !answer.empty())
    text += "Authorization: " + answer + "\r\n";
  connection_->send(text + "\r\n");
}

RtspMessage RtspClient::exchange(const std::string& method, const std::string& url,
                                 const std::string& headers) {
  send(method, url, headers);
  while (true) {
    if (std::optional<RtspMessage> answer = take_answer()) {
      log::debug("RTSP: {} {}: {}", method, camera_.settings.address.without_credentials(), answer->status());
      has_answered_ = true;
      on_answer_();
      return std::move(*answer);
    }
    check_stop(stop_);
    connection_->receive(kNetworkPollMs);
  }
}

RtspMessage RtspClient::request(const std::string& method, const std::string& url,
                                const std::string& headers) {
  while (true) {
    RtspMessage answer;
    try {
      answer = exchange(method, url, headers);
    } catch (const HungUp&) {
      // Some cameras hang up after a challenge, or after every answer. A session over TCP ends with that.
      if (!session_.empty() && !udp_) throw;
      if (!has_answered_)
        fail(
            "{} closed the connection with no answer; check the port, and whether it wants rtsp:// or "
            "rtsps://",
            camera_.settings.address.without_credentials());
      connect();
      answer = exchange(method, url, headers);
    }
    if (answer.status() != kUnauthorized) authorizer_.note_success();
    if (answer.status() != kUnauthorized || !authorizer_.note_challenges(answer.all("www-authenticate")))
      return answer;
  }
}

std::optional<RtspMessage> RtspClient::take_answer() {
  while (std::optional<RtspParser::Item> item = connection_->next()) {
    if (const auto* data = std::get_if<InterleavedData>(&*item)) {
      if (data->channel == rtp_channel_ && on_packet_) on_packet_(data->bytes);
      continue;
    }
    auto& message = std::get<RtspMessage>(*item);
    if (message.start_line.starts_with("HTTP/"))
      fail("{} answers in HTTP; is that the camera's port for RTSP?",
           camera_.settings.address.without_credentials());
    // One request is out at a time, so an answer's own number is not needed. Cameras get it wrong.
    if (message.status() != 0) return std::move(message);
    connection_->send(fmt::format("RTSP/1.0 200 OK\r\nCSeq: {:.0f}\r\n\r\n",
                                  parse_number(message.header("cseq")).value_or(0)));
  }
  return {};
}

void RtspClient::require_success(const RtspMessage& answer) {
  if (!answer.is_success()) camera_.fail_with_status(answer.status());
}

}  // namespace camlane::media
