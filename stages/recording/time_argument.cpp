#include "stages/recording/time_argument.hpp"

#include <ctime>
#include <set>

namespace camlane::stages {
namespace {

/// A moment as a calendar and a clock show it.
struct CivilTime {
  std::tm fields = {};
  Nanos fraction = 0;
  /// Ahead of UTC, in seconds. None for local time.
  std::optional<int> offset = {};
};

class IsoReader {
 public:
  explicit IsoReader(std::string_view text) : rest_(text) {}

  std::optional<CivilTime> read() {
    CivilTime civil;
    civil.fields.tm_year = take_number(4, 0, 9999) - 1900;
    take("-");
    civil.fields.tm_mon = take_number(2, 1, 12) - 1;
    take("-");
    civil.fields.tm_mday = take_number(2, 1, 31);
    if (take("Tt ")) read_time_of_day(civil);
    return is_valid_ && rest_.empty() ? std::optional(civil) : std::nullopt;
  }

 private:
  void read_time_of_day(CivilTime& civil) {
    civil.fields.tm_hour = take_number(2, 0, 23);
    take(":");
    civil.fields.tm_min = take_number(2, 0, 59);
    if (take(":") || has_digit()) {
      civil.fields.tm_sec = take_number(2, 0, 59);
      if (take(".,")) civil.fraction = take_fraction();
    }
    if (take("Zz")) {
      civil.offset = 0;
    } else if (const int sign = rest_.starts_with('-') ? -1 : 1; take("+-")) {
      const int hours = take_number(2, 0, 23);
      const int minutes = take(":") || has_digit() ? take_number(2, 0, 59) : 0;
      civil.offset = sign * (hours * 60 + minutes) * 60;
    }
  }

  [[nodiscard]] bool has_digit() const { return !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9'; }

  /// Any one of these letters.
  bool take(std::string_view letters) {
    const bool is_there = !rest_.empty() && letters.find(rest_[0]) != std::string_view::npos;
    if (is_there) rest_.remove_prefix(1);
    return is_there;
  }

  int take_number(int digits, int least, int most) {
    int number = 0;
    for (; digits > 0 && has_digit(); --digits, rest_.remove_prefix(1))
      number = 10 * number + (rest_[0] - '0');
    is_valid_ &= digits == 0 && number >= least && number <= most;
    return number;
  }

  Nanos take_fraction() {
    is_valid_ &= has_digit();
    Nanos fraction = 0;
    for (Nanos unit = kSecond / 10; has_digit(); unit /= 10) fraction += unit * take_number(1, 0, 9);
    return fraction;
  }

  std::string_view rest_;
  bool is_valid_ = true;
};

bool is_same_minute(const std::tm& a, const std::tm& b) {
  return std::tie(a.tm_year, a.tm_mon, a.tm_mday, a.tm_hour, a.tm_min) ==
         std::tie(b.tm_year, b.tm_mon, b.tm_mday, b.tm_hour, b.tm_min);
}

/// The moments at which a clock shows that. A change to or from summer time makes them none or two.
std::set<std::time_t> moments_of(const CivilTime& civil) {
  std::set<std::time_t> moments;
  for (const int is_summer : {0, 1}) {
    std::tm fields = civil.fields;
    fields.tm_isdst = is_summer;
    const std::time_t moment = civil.offset ? timegm(&fields) - *civil.offset : std::mktime(&fields);
    if (is_same_minute(fields, civil.fields)) moments.insert(moment);
  }
  return moments;
}

}  // namespace

TimeArgument parse_time(std::string_view text, const std::string& flag) {
  text = trimmed(text);
  if (const std::optional<double> seconds = parse_number(text); seconds && *seconds <= 0)
    return {from_seconds(std::max(*seconds, -to_seconds(kLongestRun))), true};
  const std::optional<CivilTime> civil = IsoReader(text).read();
  if (!civil) {
    refuse(
        "{} takes a time such as 2026-01-01T08:00:00Z, with an offset, or local without one, or seconds "
        "before the newest frame, as in -20; not \"{}\"",
        flag, text);
  }
  const std::set<std::time_t> moments = moments_of(*civil);
  if (moments.empty())
    refuse("{} {}: there is no such {}", flag, text,
           civil->offset ? "date" : "date, or no such local time on it");
  if (moments.size() > 1)
    refuse("{} {} comes twice in local time, as summer time ends; add its offset, as in +01:00", flag, text);
  return {std::clamp<Nanos>(*moments.begin(), 0, kLatestUtc / kSecond - 1) * kSecond + civil->fraction};
}

}  // namespace camlane::stages
