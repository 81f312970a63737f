#pragma once
#include <keelson/condition.hpp>
#include <keelson/kinds/core.hpp>

namespace kv::v1 {

struct Storage {
  keelson::Quantity size = keelson::Quantity::parse("1Gi").value();
  std::optional<std::string> class_name;
  bool operator==(const Storage&) const = default;
};
BOOST_DESCRIBE_STRUCT(Storage, (), (size, class_name))

struct Backup {
  std::string schedule;
  std::string destination;
  std::int32_t keep = 7;
};
BOOST_DESCRIBE_STRUCT(Backup, (), (schedule, destination, keep))

enum class Durability : std::uint8_t { always, periodic };
BOOST_DESCRIBE_ENUM(Durability, always, periodic)

struct KeyValueStoreSpec {
  std::string image;
  std::int32_t replicas = 3;
  Durability sync = Durability::always;
  Storage storage;
  keelson::StringMap config;
  std::optional<Backup> backup;
  std::optional<keelson::WallTime> restart_at;
  keelson::PodTemplateSpec pod_template;
};
BOOST_DESCRIBE_STRUCT(KeyValueStoreSpec, (),
                      (image, replicas, sync, storage, config, backup, restart_at, pod_template))

struct KeyValueStoreStatus {
  std::int64_t observed_generation = 0;
  std::int32_t replicas = 0;
  std::optional<std::int32_t> ready_replicas;
  std::string selector;
  keelson::Conditions conditions;
};
BOOST_DESCRIBE_STRUCT(KeyValueStoreStatus, (),
                      (observed_generation, replicas, ready_replicas, selector, conditions))

struct KeyValueStore {
  static constexpr std::string_view api_version = "kv.example.com/v1", kind = "KeyValueStore";
  keelson::ObjectMeta metadata;
  KeyValueStoreSpec spec;
  KeyValueStoreStatus status;
};
BOOST_DESCRIBE_STRUCT(KeyValueStore, (), (metadata, spec, status))

}  // namespace kv::v1

namespace kv::v1alpha1 {

struct KeyValueStoreSpec {
  std::string image;
  std::int32_t size = 3;
  keelson::Quantity disk = keelson::Quantity::parse("1Gi").value();
};
BOOST_DESCRIBE_STRUCT(KeyValueStoreSpec, (), (image, size, disk))

struct KeyValueStore {
  static constexpr std::string_view api_version = "kv.example.com/v1alpha1", kind = "KeyValueStore";
  keelson::ObjectMeta metadata;
  KeyValueStoreSpec spec;
  v1::KeyValueStoreStatus status;
};
BOOST_DESCRIBE_STRUCT(KeyValueStore, (), (metadata, spec, status))

}  // namespace kv::v1alpha1
