#pragma once

#include <spdlog/fmt/fmt.h>

#include <cerrno>
#include <memory>
#include <new>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "pipeline/base/descriptors.hpp"

namespace camlane::pipeline {

/// What the user asked for cannot be done as given. Before a run, that is exit status 2.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Memory of some kind cannot be had now, and later it may.
class OutOfMemory : public std::bad_alloc {
 public:
  explicit OutOfMemory(const std::string& message) : message_(std::make_shared<std::string>(message)) {}
  [[nodiscard]] const char* what() const noexcept override { return message_->c_str(); }

 private:
  /// Shared, so that copying the exception cannot throw.
  std::shared_ptr<const std::string> message_;
};

template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Refusal(fmt::format(format, std::forward<Arguments>(arguments)...));
}

template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// Makes any failure of `action` a refusal that starts with `where`, the place in the config that it is
/// about.
template <class Action>
auto on_behalf_of(const std::string& where, const Action& action) {
  try {
    return action();
  } catch (const std::exception& error) {
    refuse("{}: {}", where, error.what());
  }
}

inline std::string errno_text() {
  const int cause = errno;
  const std::string text = std::generic_category().message(cause);
  return cause == EMFILE ? text + " (" + descriptor_limit_text() + ")" : text;
}

}  // namespace camlane::pipeline
