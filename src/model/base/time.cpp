#include <keelson/time.hpp>

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace keelson {
namespace {

namespace chrono = std::chrono;

std::string date_and_time(WallTime time) {
  const auto day = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date{day};
  const chrono::hh_mm_ss clock{chrono::floor<chrono::seconds>(time - day)};
  return fmt::format(FMT_COMPILE("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}"),
                     static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                     static_cast<unsigned>(date.day()), clock.hours().count(),
                     clock.minutes().count(), clock.seconds().count());
}

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// Whether `text` has digits where `shape` has zeros, and `shape`'s own characters elsewhere.
bool has_shape(std::string_view text, std::string_view shape) {
  return std::ranges::equal(text, shape, [](char letter, char wanted) {
    return wanted == '0' ? is_digit(letter) : letter == wanted;
  });
}

int number_in(std::string_view text, std::size_t start, std::size_t length) {
  int number = 0;
  for (const char digit : text.substr(start, length)) number = (number * 10) + (digit - '0');
  return number;
}

}  // namespace

std::string format_time(WallTime time) { return date_and_time(time) + 'Z'; }

std::string format_micro_time(WallTime time) {
  const auto fraction = time - chrono::floor<chrono::seconds>(time);
  return fmt::format("{}.{:06}Z", date_and_time(time), fraction.count());
}

Result<WallTime> parse_time(std::string_view text) {
  const auto wrong = [&] {
    return Error{Errc::malformed,
                 fmt::format("\"{}\" is not an RFC 3339 time", text.substr(0, 64))};
  };
  constexpr std::string_view shape = "0000-00-00T00:00:00";
  if (!has_shape(text.substr(0, shape.size()), shape)) return wrong();
  const auto date =
      chrono::year{number_in(text, 0, 4)} / number_in(text, 5, 2) / number_in(text, 8, 2);
  const chrono::hours hours{number_in(text, 11, 2)};
  const chrono::minutes minutes{number_in(text, 14, 2)};
  const chrono::seconds seconds{number_in(text, 17, 2)};
  if (!date.ok() || hours.count() > 23 || minutes.count() > 59 || seconds.count() > 59)
    return wrong();
  WallTime time = chrono::sys_days{date} + hours + minutes + seconds;

  std::string_view rest = text.substr(shape.size());
  if (rest.size() > 1 && rest[0] == '.' && is_digit(rest[1])) {
    rest.remove_prefix(1);
    for (int place = 100'000; !rest.empty() && is_digit(rest[0]); place /= 10) {
      time += chrono::microseconds{place * (rest[0] - '0')};
      rest.remove_prefix(1);
    }
  }
  if (rest == "Z") return time;
  if (!has_shape(rest, "+00:00") && !has_shape(rest, "-00:00")) return wrong();
  if (number_in(rest, 1, 2) > 23 || number_in(rest, 4, 2) > 59) return wrong();
  const auto offset = chrono::hours{number_in(rest, 1, 2)} + chrono::minutes{number_in(rest, 4, 2)};
  time += rest[0] == '+' ? -offset : offset;
  // In UTC too, the year must be one that can be written.
  const chrono::year year = chrono::year_month_day{chrono::floor<chrono::days>(time)}.year();
  if (year < chrono::year{0} || year > chrono::year{9999}) return wrong();
  return time;
}

Result<Duration> parse_duration(std::string_view text) {
  struct Unit {
    std::string_view name;
    double nanoseconds;
  };
  static constexpr std::array<Unit, 7> units{
      {{"ns", 1}, {"us", 1e3}, {"µs", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"m", 60e9}, {"h", 3600e9}}};
  constexpr double century = 100 * 365 * 24 * 3600e9;  // Leaves room to add it to any clock.
  Error wrong{Errc::bad_input,
              fmt::format("\"{}\" is not a duration such as 500ms, 30s or 1h30m", text)};
  if (text == "0") return Duration{};
  if (text.empty()) return wrong;
  double total = 0;
  for (std::string_view rest = text; !rest.empty();) {
    if (!is_digit(rest[0]) && rest[0] != '.') return wrong;
    double amount = 0;
    const auto read =
        std::from_chars(rest.data(), rest.data() + rest.size(), amount, std::chars_format::fixed);
    if (read.ec != std::errc{}) return wrong;
    rest.remove_prefix(static_cast<std::size_t>(read.ptr - rest.data()));
    const std::string_view name = rest.substr(0, rest.find_first_of("0123456789."));
    const auto* unit = std::ranges::find(units, name, &Unit::name);
    if (unit == units.end()) return wrong;
    total += amount * unit->nanoseconds;
    rest.remove_prefix(name.size());
  }
  if (total > century) return Error{Errc::bad_input, fmt::format("{} is over 100 years", text)};
  return Duration{std::llround(total)};
}

std::string format_duration(Duration duration) {
  const auto total = chrono::round<chrono::milliseconds>(duration).count();
  if (total > 0 && total < 1000) return fmt::format("{}ms", total);
  std::string text;
  if (const auto hours = total / 3'600'000; hours > 0) text += fmt::format("{}h", hours);
  if (const auto minutes = total / 60'000 % 60; minutes > 0) text += fmt::format("{}m", minutes);
  if (const auto rest = total % 60'000; rest > 0 || text.empty()) {
    text += fmt::format("{:g}s", static_cast<double>(rest) / 1000);
  }
  return text;
}

}  // namespace keelson
