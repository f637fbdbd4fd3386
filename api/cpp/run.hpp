#pragma once

#include "api/cpp/app_factory.hpp"
#include "api/cpp/receiver_queue.hpp"
#include "api/session.hpp"
#include "media/gst/debug_log.hpp"

namespace camlane::library {

/// All that one public `Pipeline` has. That class says which threads may call what.
class Run {
 public:
  /// With `text`, the file is not read, and only names it.
  Run(const std::filesystem::path& file, const std::optional<std::string>& text, const Options& options);
  ~Run();
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  [[nodiscard]] pipeline::Pipeline& pipeline() const { return session_->pipeline(); }
  std::shared_ptr<ReceiverQueue> add_receiver(const std::string& stage, const ReceiveOptions& options);
  void start();
  bool push(const std::string& camera, const kernels::ImageView& picture,
            std::optional<pipeline::Nanos> captured, CudaStream stream);
  bool wait_for_room(const std::string& camera, pipeline::Nanos time) {
    return app_source(camera)->wait_for_room(time);
  }
  void end(const std::string& camera) { app_source(camera)->end(); }
  void reload();
  void set(const std::string& setting);
  std::filesystem::path save_incident(std::optional<double> before_s, std::optional<double> after_s);
  void request_stop();
  void wait() const;
  [[nodiscard]] bool wait_for(pipeline::Nanos time) const { return !started_ || pipeline().wait_for(time); }

 private:
  void open(pipeline::Config config, const Options& options);
  void close();
  void release_receivers() const;
  [[nodiscard]] std::shared_ptr<AppSource> app_source(const std::string& camera) const;

  std::shared_ptr<pipeline::log::Log> log_;
  media::DebugLogCapture debug_log_;
  std::unique_ptr<AppFactory> factory_;
  std::vector<std::shared_ptr<ReceiverQueue>> queues_;
  std::unique_ptr<api::Session> session_;
  bool planned_ = false;
  std::atomic<bool> started_ = false;
};

}  // namespace camlane::library
