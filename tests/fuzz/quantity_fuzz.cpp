// Quantities, one a line, against floating-point arithmetic and each other.
#include <keelson/quantity.hpp>
#include "fuzz/target.hpp"

#include <cmath>
#include <cstdlib>

namespace keelson::fuzz {
namespace {

long double roughly(const std::string& quantity) {
  char* end = nullptr;
  const long double number = std::strtold(quantity.c_str(), &end);
  const std::string_view suffix{end};
  if (suffix.empty()) return number;
  if (suffix.ends_with('i')) {
    return number * std::pow(1024.0L, 1 + std::string_view{"KMGTPE"}.find(suffix[0]));
  }
  return number * std::pow(1000.0L, std::string_view{"num kMGTPE"}.find(suffix[0])) / 1e9L;
}

void check_scaled(std::optional<std::int64_t> scaled, long double wanted) {
  const long double size = std::abs(wanted);
  if (!scaled) return expect(size > 9.2e18L, "only what does not fit is withheld");
  const long double found = *scaled;
  expect(std::abs(found - wanted) <= 1 + (size * 1e-15L), "the value is the one written");
  expect(std::abs(found) >= size * (1 - 1e-15L), "rounding is away from zero");
}

void check_order(const Quantity& left, const Quantity& right) {
  expect((left < right) == (right > left) && (left == right) == (right == left),
         "order is the same both ways");
  if (left.millis() && right.millis() && left.millis() != right.millis()) {
    expect((left < right) == (left.millis() < right.millis()), "order follows the values");
  }
}

void check_quantities(std::string_view input) {
  Quantity previous;
  for (const std::string& line : lines_of(input)) {
    const auto quantity = Quantity::parse(line);
    if (!quantity) return expect_refusal(quantity.error(), Errc::malformed);
    check_scaled(quantity->units(), roughly(line));
    check_scaled(quantity->millis(), roughly(line) * 1000);
    check_order(previous, *quantity);
    const auto again = from_json<Quantity>(to_json(*quantity));
    expect(again && *again == *quantity && again->text() == line, "it is written as it was read");
    if (const auto number = parse_json(line)) {
      const auto bare = from_json<Quantity>(*number);
      expect(!bare || to_json(*bare).is_number(), "a bare number stays one");
    }
    previous = *quantity;
  }
}

const Registration quantity_target{"quantity", check_quantities};

}  // namespace
}  // namespace keelson::fuzz
