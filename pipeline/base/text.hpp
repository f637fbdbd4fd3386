#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Nothing here depends on the locale.
namespace camlane::pipeline {

std::string lower(std::string_view text);
std::string join(const std::vector<std::string>& items, std::string_view separator = ", ");
std::vector<std::string> split(std::string_view text, char separator);
std::string_view trimmed(std::string_view text);
bool contains(const std::vector<std::string>& names, std::string_view name);
void replace_all(std::string& text, std::string_view from, std::string_view to);

/// The whole text as a finite number.
std::optional<double> parse_number(std::string_view text);

/// `; did you mean "x"?` for a close spelling, or else the choices.
std::string suggest(std::string_view typed, const std::vector<std::string>& known);

/// Orders runs of digits by value, so that 2 comes before 10.
bool natural_less(std::string_view a, std::string_view b);

/// In that order, except that 1.25 comes before 1.5. Where any such fraction ends in a needless 0, as in
/// take1.10, they are all counters.
void sort_numbered(std::vector<std::string>& names);

std::string format_bytes(double bytes);

/// Aligned columns: the first `text_columns` to the left, the rest to the right.
std::string format_table(const std::vector<std::vector<std::string>>& rows, int text_columns = 1);

}  // namespace camlane::pipeline
