#include "pipeline/base/text.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

namespace camlane::pipeline {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t best =
          std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)});
      diagonal = row[j];
      row[j] = best;
    }
  }
  return row.back();
}

/// Digits, perhaps with a point and more digits.
struct Number {
  std::string_view fraction;
  std::size_t end = 0;
};

std::vector<Number> numbers_in(std::string_view text) {
  constexpr const char* kDigits = "0123456789";
  const auto end_of_digits = [&](std::size_t from) {
    return std::min(text.find_first_not_of(kDigits, from), text.size());
  };
  std::vector<Number> numbers;
  for (std::size_t at = text.find_first_of(kDigits); at != std::string_view::npos;
       at = text.find_first_of(kDigits, at)) {
    at = end_of_digits(at);
    const std::size_t fraction_end = text.substr(at).starts_with('.') ? end_of_digits(at + 1) : at;
    const std::string_view fraction = fraction_end > at + 1 ? text.substr(at + 1, fraction_end - at - 1) : "";
    if (!fraction.empty()) at = fraction_end;
    numbers.push_back({fraction, at});
  }
  return numbers;
}

/// Removes the digits at the front, and returns them without leading zeros.
std::string_view take_number(std::string_view& text) {
  std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  while (digits.size() > 1 && digits[0] == '0') digits.remove_prefix(1);
  return digits;
}

}  // namespace

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return result;
}

std::string join(const std::vector<std::string>& items, std::string_view separator) {
  std::string result;
  for (std::size_t i = 0; i < items.size(); ++i) result.append(i == 0 ? "" : separator).append(items[i]);
  return result;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char letter : text) {
    if (letter == separator) {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
  }
  return parts;
}

bool contains(const std::vector<std::string>& names, std::string_view name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
}

std::optional<double> parse_number(std::string_view text) {
  while (text.ends_with(' ')) text.remove_suffix(1);
  while (text.starts_with(' ') || text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) return {};
  return value;
}

std::string suggest(std::string_view typed, const std::vector<std::string>& known) {
  const std::string wanted = lower(typed.substr(0, 100));
  const std::string* nearest = nullptr;
  std::size_t best = std::max<std::size_t>(2, wanted.size() / 3) + 1;
  for (const std::string& name : known) {
    const std::size_t distance = edit_distance(wanted, lower(name));
    if (distance < best && distance < name.size()) {
      best = distance;
      nearest = &name;
    }
  }
  if (nearest != nullptr) return fmt::format("; did you mean \"{}\"?", *nearest);
  return known.empty() ? "" : "; use one of: " + join(known);
}

bool natural_less(std::string_view a, std::string_view b) {
  const bool plainly_less = a < b;
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  while (!a.empty() && !b.empty()) {
    if (is_digit(a[0]) && is_digit(b[0])) {
      const std::string_view left = take_number(a);
      const std::string_view right = take_number(b);
      if (left != right) return std::pair(left.size(), left) < std::pair(right.size(), right);
    } else if (a[0] != b[0]) {
      return a[0] < b[0];
    } else {
      a.remove_prefix(1);
      b.remove_prefix(1);
    }
  }
  return a.empty() && b.empty() ? plainly_less : a.empty();
}

void sort_numbered(std::vector<std::string>& names) {
  std::vector<std::vector<Number>> numbers;
  numbers.reserve(names.size());
  std::size_t longest = 0;
  bool are_counters = false;
  for (const std::string& name : names) {
    numbers.push_back(numbers_in(name));
    for (const Number& number : numbers.back()) {
      longest = std::max(longest, number.fraction.size());
      // A program that prints as few decimals as it can still writes 1.0.
      are_counters |= number.fraction.size() > 1 && number.fraction.ends_with('0');
    }
  }
  // Each name is sorted as if all its numbers had that many decimals.
  std::vector<std::pair<std::string, std::string>> keyed;
  keyed.reserve(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    std::string key = names[i];
    for (auto number = numbers[i].rbegin(); number != numbers[i].rend() && !are_counters && longest > 0;
         ++number)
      key.insert(number->end,
                 (number->fraction.empty() ? "." : "") + std::string(longest - number->fraction.size(), '0'));
    keyed.emplace_back(std::move(key), names[i]);
  }
  std::sort(keyed.begin(), keyed.end(), [](const auto& a, const auto& b) {
    return a.first != b.first ? natural_less(a.first, b.first) : a.second < b.second;
  });
  std::transform(keyed.begin(), keyed.end(), names.begin(), [](const auto& entry) { return entry.second; });
}

std::string format_bytes(double bytes) {
  return bytes >= 1e9 ? fmt::format("{:.1f} GB", bytes / 1e9) : fmt::format("{:.1f} MB", bytes / 1e6);
}

std::string format_table(const std::vector<std::vector<std::string>>& rows, int text_columns) {
  const auto letters = [](const std::string& cell) {
    return static_cast<std::size_t>(
        std::count_if(cell.begin(), cell.end(), [](char byte) { return (byte & 0xC0) != 0x80; }));
  };
  std::vector<std::size_t> widths;
  for (const std::vector<std::string>& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], letters(row[i]));
  }
  std::string table;
  for (const std::vector<std::string>& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - letters(row[i]), ' ');
      line += "  " + (static_cast<int>(i) < text_columns ? row[i] + padding : padding + row[i]);
    }
    table += line.erase(line.find_last_not_of(' ') + 1) + "\n";
  }
  return table;
}

}  // namespace camlane::pipeline
