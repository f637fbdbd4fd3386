#pragma once

#include <unistd.h>

#include <string>
#include <utility>

namespace camlane::pipeline {

/// Closes it, unless it is negative.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

/// Fills a closed standard input, output or error, so that no file that is opened later takes its number.
/// Using it still fails as it did.
void reserve_standard_descriptors();

/// Raises the process's soft limit towards its hard one.
void raise_descriptor_limit();

/// Whether the process cannot open another at this moment.
bool is_out_of_descriptors();

/// The limit, and how to raise it.
std::string descriptor_limit_text();

}  // namespace camlane::pipeline
