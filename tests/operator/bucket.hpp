#pragma once
#include <keelson/operator.hpp>
#include "support/check.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

/// \file
/// A kind that uses most of what a definition can say.

namespace keelson::test::buckets {

enum class Tier : std::uint8_t { hot, cold };
BOOST_DESCRIBE_ENUM(Tier, hot, cold)

struct Mirror {
  std::string region;
  std::int32_t port = 443;
};
BOOST_DESCRIBE_STRUCT(Mirror, (), (region, port))

struct BucketSpec {
  std::string region;
  std::int32_t copies = 2;
  Tier tier = Tier::hot;
  bool versioned = true;
  std::optional<std::string> owner;
  std::optional<std::uint16_t> days;
  std::optional<Quantity> quota;
  std::vector<Mirror> mirrors;
  std::vector<std::string> tags;
  std::optional<PodTemplateSpec> worker;
  Json extra;
};
BOOST_DESCRIBE_STRUCT(BucketSpec, (),
                      (region, copies, tier, versioned, owner, days, quota, mirrors, tags, worker,
                       extra))

struct BucketStatus {
  std::int32_t copies = 0;
  std::string selector;
  Conditions conditions;
};
BOOST_DESCRIBE_STRUCT(BucketStatus, (), (copies, selector, conditions))

struct Bucket {
  static constexpr std::string_view api_version = "test.keelson.dev/v1", kind = "Bucket";
  ObjectMeta metadata;
  BucketSpec spec;
  BucketStatus status;
};
BOOST_DESCRIBE_STRUCT(Bucket, (), (metadata, spec, status))

inline Crd<Bucket> bucket_definition() {
  Crd<Bucket> crd{"A place to keep files."};
  crd.member(&BucketSpec::region, "Where it is.").required().pattern("^[a-z]+$").immutable();
  crd.member(&BucketSpec::copies).minimum(0).maximum(5);
  crd.member(&BucketSpec::owner).immutable();
  crd.member(&BucketSpec::days).default_value(30);
  crd.member(&BucketSpec::mirrors).list_keys(&Mirror::region, &Mirror::port).max_items(4);
  crd.member(&BucketSpec::tags).list_set().elements().max_length(5);
  crd.type<BucketSpec>().rule("self.tier == 'hot' || self.copies < 3", "cold has few copies");
  return crd.short_names({"bk"})
      .categories({"storage"})
      .scale(&BucketSpec::copies, &BucketStatus::copies, &BucketStatus::selector)
      .selectable(&BucketSpec::region)
      .column("Region", &BucketSpec::region)
      .condition_column("Ready")
      .column("Copies", &BucketSpec::copies, ColumnWidth::wide);
}

inline Bucket a_bucket(std::string name) {
  return {.metadata = {.name = std::move(name), .ns = "default"}, .spec = {.region = "north"}};
}

inline Task<Result<Next>> do_nothing(Ref<Bucket> /*bucket*/, Context /*ctx*/) {
  co_return Next::idle();
}

inline Operator bucket_operator(std::function<void(Manager&)> controllers) {
  return {.name = "buckets",
          .definitions = {bucket_definition()},
          .controllers = std::move(controllers)};
}

/// Each rule among the objects as "NAMESPACE: VERBS RESOURCE NAMES".
inline std::set<std::string> rules_in(const std::vector<Json>& objects) {
  std::set<std::string> all;
  for (const Json& role : objects) {
    if (find_at(role, "/rules") == nullptr) continue;
    for (const Json& rule : role.at("rules").as_array()) {
      std::string line = std::string{string_at(role, "/metadata/namespace")} + ':';
      for (const char* list : {"/verbs", "/resources", "/resourceNames"}) {
        if (const Json* words = find_at(rule, list))
          line +=
              fmt::format(" {}", fmt::join(must(from_json<std::vector<std::string>>(*words)), ","));
      }
      all.insert(line);
    }
  }
  return all;
}

inline Json printed_object(const std::vector<Json>& objects, std::string_view kind) {
  for (const Json& object : objects) {
    if (string_at(object, "/kind") == kind) return object;
  }
  return {};
}

}  // namespace keelson::test::buckets
