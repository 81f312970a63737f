#pragma once
#include <keelson/selector.hpp>

#include "testkit/simulated/call.hpp"
#include "testkit/simulated/stored.hpp"

namespace keelson::testkit::simulated {

/// The namespace and selectors of a list or watch. Any field may be selected on.
class Filter {
 public:
  [[nodiscard]] static Result<Filter> of(const Call& call);
  [[nodiscard]] bool matches(const Stored& object) const;

 private:
  struct FieldTest {
    std::string pointer;
    std::string value;
    bool equal = true;
  };

  std::string ns_;
  LabelSelector labels_;
  std::vector<FieldTest> fields_;
};

}  // namespace keelson::testkit::simulated
