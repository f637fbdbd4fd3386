#pragma once

#include <dlfcn.h>

#include <string>

namespace camlane::media {

/// A library that is opened at run time, and stays open.
class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& name) : handle_(dlopen(name.c_str(), RTLD_NOW)) {}

  template <class Function>
  void bind(Function*& function, const char* name) {
    function = handle_ != nullptr ? reinterpret_cast<Function*>(dlsym(handle_, name)) : nullptr;
    has_all_ &= function != nullptr;
  }

  /// Whether it is there, with every function that was asked for.
  [[nodiscard]] bool has_all() const { return has_all_; }

 private:
  void* handle_;
  bool has_all_ = true;
};

}  // namespace camlane::media
