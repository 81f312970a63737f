#pragma once
#include <keelson/keelson.hpp>

namespace sites {

struct SiteSpec {
  std::string image;
  std::string host;
  std::optional<std::int32_t> replicas;
};
BOOST_DESCRIBE_STRUCT(SiteSpec, (), (image, host, replicas))

struct SiteStatus {
  std::int64_t observed_generation = 0;
  keelson::Conditions conditions;
};
BOOST_DESCRIBE_STRUCT(SiteStatus, (), (observed_generation, conditions))

struct Site {
  static constexpr std::string_view api_version = "example.com/v1", kind = "Site";
  keelson::ObjectMeta metadata;
  SiteSpec spec;
  SiteStatus status;
};
BOOST_DESCRIBE_STRUCT(Site, (), (metadata, spec, status))

void add_controller(keelson::Manager& manager);
keelson::Webhooks webhooks();

}  // namespace sites
