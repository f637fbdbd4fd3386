#pragma once

#include "stages/common.hpp"

namespace camlane::stages {

/// Stands between a source and the pipeline, and passes everything on. A subclass overrides what it changes.
class SourceWrapper : public Source, protected SourcePort {
 public:
  explicit SourceWrapper(std::unique_ptr<Source> source) : source_(std::move(source)) {}

  [[nodiscard]] bool is_live() const override { return source_->is_live(); }
  [[nodiscard]] bool has_outages() const override { return source_->has_outages(); }
  [[nodiscard]] bool is_recorded() const override { return source_->is_recorded(); }
  SourceInfo probe(const Flag& stop) override { return source_->probe(stop); }
  void prepare() override { source_->prepare(); }
  void note_taken(const Frame& frame) override { source_->note_taken(frame); }
  void release() noexcept override { source_->release(); }

  void run(SourcePort& port) override {
    port_ = &port;
    source_->run(*this);
  }

 protected:
  [[nodiscard]] const Flag& stop() const override { return port_->stop(); }
  [[nodiscard]] Nanos epoch() const override { return port_->epoch(); }
  Frame acquire(const FrameFormat& format) override { return port_->acquire(format); }
  bool push(Frame frame, Nanos work) override { return port_->push(std::move(frame), work); }
  bool wait_for_room(Nanos time) override { return port_->wait_for_room(time); }
  void count_undecoded(std::int64_t frames, const char* reason) override {
    port_->count_undecoded(frames, reason);
  }
  void set_decoder(const std::string& name) override { port_->set_decoder(name); }
  void set_chain(const std::string& elements) override { port_->set_chain(elements); }
  void report_lost(const std::string& reason) override { port_->report_lost(reason); }
  void report_damage(const std::string& what) override { port_->report_damage(what); }

 private:
  std::unique_ptr<Source> source_;
  SourcePort* port_ = nullptr;
};

}  // namespace camlane::stages
