#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace camlane::pipeline {

/// From now on `redact` hides this text wherever it appears.
void keep_secret(const std::string& secret, const std::string& shown_as = "***");

/// From now on `redact` leaves this name as it is, however much it looks like a secret.
void keep_name(const std::string& name);

/// Hides kept secrets; any URL's password and every value in its query; properties that hold a password; and
/// the credentials in an Authorization header.
std::string redact(std::string text);

/// `name=value`, as GStreamer reads it: with any spaces around the sign, and a value that may have quotes or
/// backslashes. The value's bounds leave the quotes out.
struct Assignment {
  std::string name;
  std::size_t sign;
  std::size_t value_start;
  std::size_t value_end;
};
/// One for each equals sign that follows a name, also within another's value.
std::vector<Assignment> assignments_in(std::string_view text);
bool names_a_secret(std::string_view property);

/// Where the value starts in `key=value`. A field with no key, such as a bare token, is all value.
std::size_t start_of_query_value(std::string_view field);

}  // namespace camlane::pipeline
