#pragma once
#include <keelson/condition.hpp>

/// \file
/// Written by hand, since this group is not in the packages that `./dev schema` reads.

namespace keelson::api::apiextensions_v1 {

using CustomResourceDefinitionCondition = keelson::Condition;

struct CustomResourceDefinitionNames {
  std::string plural;
  std::string singular;
  std::vector<std::string> short_names;
  std::string kind;
  std::string list_kind;
  std::vector<std::string> categories;
  bool operator==(const CustomResourceDefinitionNames&) const = default;
};
BOOST_DESCRIBE_STRUCT(CustomResourceDefinitionNames, (),
                      (plural, singular, short_names, kind, list_kind, categories))

/// A schema holds itself, and is a JSON document in its own right, so it stays one.
struct CustomResourceValidation {
  Json open_api_v3_schema;
  static constexpr JsonNames<1> json_names{{{"open_api_v3_schema", "openAPIV3Schema"}}};
  bool operator==(const CustomResourceValidation&) const = default;
};
BOOST_DESCRIBE_STRUCT(CustomResourceValidation, (), (open_api_v3_schema))

struct CustomResourceSubresourceStatus {
  bool operator==(const CustomResourceSubresourceStatus&) const = default;
};
BOOST_DESCRIBE_STRUCT(CustomResourceSubresourceStatus, (), ())

struct CustomResourceSubresourceScale {
  std::string spec_replicas_path;
  std::string status_replicas_path;
  std::optional<std::string> label_selector_path;
  bool operator==(const CustomResourceSubresourceScale&) const = default;
};
BOOST_DESCRIBE_STRUCT(CustomResourceSubresourceScale, (),
                      (spec_replicas_path, status_replicas_path, label_selector_path))

struct CustomResourceSubresources {
  std::optional<CustomResourceSubresourceStatus> status;
  std::optional<CustomResourceSubresourceScale> scale;
  bool operator==(const CustomResourceSubresources&) const = default;
};
BOOST_DESCRIBE_STRUCT(CustomResourceSubresources, (), (status, scale))

struct CustomResourceColumnDefinition {
  std::string name;
  std::string type;
  std::string format;
  std::string description;
  std::int32_t priority = 0;
  std::string json_path;
  bool operator==(const CustomResourceColumnDefinition&) const = default;
};
BOOST_DESCRIBE_STRUCT(CustomResourceColumnDefinition, (),
                      (name, type, format, description, priority, json_path))

struct SelectableField {
  std::string json_path;
  bool operator==(const SelectableField&) const = default;
};
BOOST_DESCRIBE_STRUCT(SelectableField, (), (json_path))

struct CustomResourceDefinitionVersion {
  std::string name;
  bool served = false;
  bool storage = false;
  bool deprecated = false;
  std::optional<std::string> deprecation_warning;
  std::optional<CustomResourceValidation> schema;
  std::optional<CustomResourceSubresources> subresources;
  std::vector<CustomResourceColumnDefinition> additional_printer_columns;
  std::vector<SelectableField> selectable_fields;
  bool operator==(const CustomResourceDefinitionVersion&) const = default;
};
BOOST_DESCRIBE_STRUCT(CustomResourceDefinitionVersion, (),
                      (name, served, storage, deprecated, deprecation_warning, schema, subresources,
                       additional_printer_columns, selectable_fields))

struct ServiceReference {
  std::string ns;
  std::string name;
  std::optional<std::string> path;
  std::optional<std::int32_t> port;
  static constexpr JsonNames<1> json_names{{{"ns", "namespace"}}};
  bool operator==(const ServiceReference&) const = default;
};
BOOST_DESCRIBE_STRUCT(ServiceReference, (), (ns, name, path, port))

struct WebhookClientConfig {
  std::optional<std::string> url;
  std::optional<ServiceReference> service;
  Bytes ca_bundle;
  bool operator==(const WebhookClientConfig&) const = default;
};
BOOST_DESCRIBE_STRUCT(WebhookClientConfig, (), (url, service, ca_bundle))

struct WebhookConversion {
  std::optional<WebhookClientConfig> client_config;
  std::vector<std::string> conversion_review_versions;
  bool operator==(const WebhookConversion&) const = default;
};
BOOST_DESCRIBE_STRUCT(WebhookConversion, (), (client_config, conversion_review_versions))

struct CustomResourceConversion {
  std::string strategy;
  std::optional<WebhookConversion> webhook;
  bool operator==(const CustomResourceConversion&) const = default;
};
BOOST_DESCRIBE_STRUCT(CustomResourceConversion, (), (strategy, webhook))

struct CustomResourceDefinitionSpec {
  std::string group;
  CustomResourceDefinitionNames names;
  std::string scope;
  std::vector<CustomResourceDefinitionVersion> versions;
  std::optional<CustomResourceConversion> conversion;
  bool preserve_unknown_fields = false;
  bool operator==(const CustomResourceDefinitionSpec&) const = default;
};
BOOST_DESCRIBE_STRUCT(CustomResourceDefinitionSpec, (),
                      (group, names, scope, versions, conversion, preserve_unknown_fields))

struct CustomResourceDefinitionStatus {
  Conditions conditions;
  CustomResourceDefinitionNames accepted_names;
  std::vector<std::string> stored_versions;
  std::int64_t observed_generation = 0;
  bool operator==(const CustomResourceDefinitionStatus&) const = default;
};
BOOST_DESCRIBE_STRUCT(CustomResourceDefinitionStatus, (),
                      (conditions, accepted_names, stored_versions, observed_generation))

struct CustomResourceDefinition {
  static constexpr std::string_view api_version = "apiextensions.k8s.io/v1";
  static constexpr std::string_view kind = "CustomResourceDefinition";
  ObjectMeta metadata;
  CustomResourceDefinitionSpec spec;
  CustomResourceDefinitionStatus status;
  [[nodiscard]] Key key() const { return metadata.key(); }
  bool operator==(const CustomResourceDefinition&) const = default;
};
BOOST_DESCRIBE_STRUCT(CustomResourceDefinition, (), (metadata, spec, status))

}  // namespace keelson::api::apiextensions_v1
