#pragma once

#include <list>
#include <map>
#include <thread>

#include "media/gst/element_choice.hpp"
#include "media/packet.hpp"
#include "media/uri.hpp"

namespace camlane::media {

/// One path's viewers. Each has a pipeline of its own, so that a stalled one loses only its own frames.
class RtspStream {
 public:
  void add_viewer(GstRTSPMedia* media);
  void remove_viewer(GstRTSPMedia* media);
  void send(const Packet& packet);

  [[nodiscard]] bool has_viewers() const;
  /// Whether a viewer has come since the last call.
  bool take_key_frame_request() { return wants_key_frame_.exchange(false); }

 private:
  struct Viewer {
    GstRTSPMedia* media;
    Owned<GstElement> source;
    bool in_step = false;
  };

  mutable std::mutex mutex_;
  std::list<Viewer> viewers_;
  std::atomic<bool> wants_key_frame_ = false;
};

class RtspServer;

/// A path that is served for as long as this lives. Its end disconnects the viewers.
class RtspMount {
 public:
  RtspMount(std::shared_ptr<RtspServer> server, std::string path, Codec codec)
      : server_(std::move(server)), path_(std::move(path)), codec_(codec) {}
  ~RtspMount();
  RtspMount(const RtspMount&) = delete;
  RtspMount& operator=(const RtspMount&) = delete;

  [[nodiscard]] Codec codec() const { return codec_; }
  [[nodiscard]] const std::shared_ptr<RtspStream>& stream() const { return stream_; }

 private:
  std::shared_ptr<RtspServer> server_;
  std::string path_;
  Codec codec_;
  std::shared_ptr<RtspStream> stream_ = std::make_shared<RtspStream>();
};

/// Serves streams on one address and port. Any thread may use it.
class RtspServer : public std::enable_shared_from_this<RtspServer> {
 public:
  explicit RtspServer(NetworkUri address);
  ~RtspServer();
  RtspServer(const RtspServer&) = delete;
  RtspServer& operator=(const RtspServer&) = delete;

  /// A port has one user and password for all its paths.
  void require_same_credentials(const NetworkUri& address) const;
  /// Starts listening if it has not yet, and serves that path. If that is served already, its viewers stay,
  /// and the mount is shared. Null while it is served with another codec.
  std::shared_ptr<RtspMount> serve(const std::string& path, Codec codec);

 private:
  friend class RtspMount;

  void listen();
  void add_factory(const std::string& path, Codec codec, const std::shared_ptr<RtspStream>& stream);
  void unmount(const std::string& path);

  NetworkUri address_;
  /// Recursive, since a mount may end in `serve`.
  std::recursive_mutex mutex_;
  std::map<std::string, std::weak_ptr<RtspMount>> mounts_;
  Owned<GstRTSPServer> server_;
  GMainContext* context_ = nullptr;
  std::atomic<bool> closing_ = false;
  std::thread thread_;
};

}  // namespace camlane::media
