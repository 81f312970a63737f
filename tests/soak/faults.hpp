#pragma once
#include <string_view>
#include <vector>

namespace keelson::test::soak {

class Soak;

struct Fault {
  std::string_view name;
  /// Causes it, keeps the workload going for as long as it lasts, and ends it.
  void (*inflict)(Soak&);
  bool slow = false;  ///< keelson needs minutes to notice it.
};

[[nodiscard]] std::vector<Fault> all_faults();

}  // namespace keelson::test::soak
