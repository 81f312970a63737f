#pragma once
#include <keelson/condition.hpp>

namespace v1 {

// `observed_generation` is "observedGeneration" in YAML. An initialiser is the member's default.
struct WidgetSpec {
  std::string greeting = "Hello";
  std::string audience;
};
BOOST_DESCRIBE_STRUCT(WidgetSpec, (), (greeting, audience))

struct WidgetStatus {
  std::int64_t observed_generation = 0;
  keelson::Conditions conditions;
};
BOOST_DESCRIBE_STRUCT(WidgetStatus, (), (observed_generation, conditions))

struct Widget {
  static constexpr std::string_view api_version = "example.com/v1", kind = "Widget";
  static constexpr std::string_view plural = "widgets";
  keelson::ObjectMeta metadata;
  WidgetSpec spec;
  WidgetStatus status;
};
BOOST_DESCRIBE_STRUCT(Widget, (), (metadata, spec, status))

}  // namespace v1
