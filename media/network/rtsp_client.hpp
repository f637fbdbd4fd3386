#pragma once

#include <functional>

#include "media/network/authorizer.hpp"
#include "media/network/rtsp_connection.hpp"
#include "media/network/sdp.hpp"
#include "media/network/udp_ports.hpp"

namespace camlane::media {

/// One RTSP 1.0 session with a camera's video track. It has no timeouts of its own: each call throws once
/// `stop` is raised. One thread uses it.
class RtspClient {
 public:
  /// Connects, and sets the track up. `on_answer` is called for each answer that comes meanwhile.
  RtspClient(NetworkCamera& camera, const Flag& stop, std::function<void()> on_answer);
  /// Ends the session, since cameras take few.
  ~RtspClient();
  RtspClient(const RtspClient&) = delete;
  RtspClient& operator=(const RtspClient&) = delete;

  [[nodiscard]] const SdpTrack& track() const { return track_; }
  [[nodiscard]] bool uses_udp() const { return udp_.has_value(); }

  /// `on_packet` is given what comes on the track's RTP channel, during this call and `receive`.
  void play(std::function<void(std::string_view)> on_packet);
  /// Waits for packets, and keeps the session alive.
  void receive(int timeout_ms);

 private:
  void connect();
  RtspMessage describe();
  void set_up();
  RtspMessage ask_for_tcp(bool may_fall_back);
  RtspMessage ask_for_udp();
  RtspMessage ask_for(const std::string& transport);
  void note_transport(const RtspMessage& answer);

  void send(const std::string& method, const std::string& url, const std::string& headers = "");
  RtspMessage exchange(const std::string& method, const std::string& url, const std::string& headers);
  /// An exchange, and as many more as a challenge takes.
  RtspMessage request(const std::string& method, const std::string& url, const std::string& headers = "");
  /// Hands on what has come, as far as the next answer.
  std::optional<RtspMessage> take_answer();
  void require_success(const RtspMessage& answer);

  void receive_answers(int timeout_ms);
  void keep_alive();
  void send_receiver_report();

  NetworkCamera& camera_;
  const Flag& stop_;
  std::function<void()> on_answer_;
  std::function<void(std::string_view)> on_packet_;
  NetworkUri address_;
  Authorizer authorizer_;
  /// None after the camera has closed it on a session over UDP.
  std::optional<RtspConnection> connection_;
  std::optional<UdpPorts> udp_;
  SdpTrack track_;
  int sequence_ = 0;
  bool has_answered_ = false;
  std::string session_;
  int rtp_channel_ = 0;
  std::string keep_alive_method_ = "OPTIONS";
  Nanos keep_alive_interval_ = 0;
  Nanos next_keep_alive_ = 0;
  Nanos next_report_ = 0;
  std::uint32_t ssrc_;
};

}  // namespace camlane::media
