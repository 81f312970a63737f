#pragma once
#include <keelson/text.hpp>

#include "support/raw_api.hpp"

/// \file
/// What the simulated server must do exactly as the real one does. Both are put through it.

namespace keelson::test::conformance {

inline std::string new_namespace(const RawApi& api, const std::string& name) {
  const std::string body = R"({"metadata":{"name":")" + name + R"("}})";
  REQUIRE(api.send(Method::post, "/api/v1/namespaces", body).status == 201);
  return "/api/v1/namespaces/" + name;
}

inline std::string version_of(const RawApi::Answer& answer) {
  return answer.at("/metadata/resourceVersion");
}

inline void check_writes(const RawApi& api) {
  const std::string maps = new_namespace(api, "writes") + "/configmaps";
  const std::string body = R"({"metadata":{"name":"a"},"data":{"k":"1"}})";
  CHECK(api.send(Method::post, maps + "?dryRun=All", body).status == 201);
  CHECK(api.get(maps + "/a").at("/reason") == "NotFound");
  const auto created = api.send(Method::post, maps, body);
  CHECK(created.at("/kind") == "ConfigMap");
  CHECK(api.send(Method::post, maps, body).at("/reason") == "AlreadyExists");

  const auto merge = [&](const std::string& patch) {
    return api.send(Method::patch, maps + "/a", patch, "merge-patch+json");
  };
  CHECK(version_of(merge(R"({"data":{"k":"1"}})")) == version_of(created));
  CHECK(merge(R"({"data":{"k":null,"l":"2"}})").body.at("data") == json(R"({"l":"2"})"));
  CHECK(api.send(Method::put, maps + "/a", to_text(created.body)).at("/reason") == "Conflict");

  const auto edit = [&](const std::string& operations) {
    return api.send(Method::patch, maps + "/a", operations, "json-patch+json");
  };
  CHECK(edit(R"([{"op":"test","path":"/data/l","value":"3"}])").status == 422);
  CHECK(edit(R"([{"op":"add","path":"/metadata/finalizers","value":["a.b/c"]}])").status == 200);
  CHECK(api.send(Method::delete_, maps + "/a", R"({"preconditions":{"uid":"x"}})").status == 409);
  CHECK_FALSE(api.send(Method::delete_, maps + "/a").at("/metadata/deletionTimestamp").empty());
  CHECK(edit(R"([{"op":"remove","path":"/metadata/finalizers/0"}])").status == 200);
  CHECK(api.get(maps + "/a").status == 404);
}

inline void check_apply(const RawApi& api) {
  const std::string map = new_namespace(api, "apply") + "/configmaps/a";
  const auto apply = [&](const std::string& manager, const std::string& data) {
    return api.send(
        Method::patch, map + "?fieldManager=" + manager,
        R"({"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"},"data":)" + data + "}",
        "apply-patch+yaml");
  };
  const auto first = apply("one", R"({"x":"1","y":"2"})");
  CHECK(first.status == 201);
  CHECK(*find_at(first.body, "/metadata/managedFields/0/fieldsV1") ==
        json(R"({"f:data":{"f:x":{},"f:y":{}}})"));
  CHECK(version_of(apply("one", R"({"x":"1","y":"2"})")) == version_of(first));
  CHECK(apply("two", R"({"z":"3"})").status == 200);
  CHECK(apply("one", R"({"x":"1"})").body.at("data") == json(R"({"x":"1","z":"3"})"));
  CHECK(apply("", "{}").status == 422);
}

inline void check_status(const RawApi& api) {
  const std::string pods = new_namespace(api, "status") + "/pods";
  const std::string spec = R"("spec":{"containers":[{"name":"c","image":"one"}]})";
  api.send(Method::post, pods, R"({"metadata":{"name":"p"},)" + spec + "}");
  const auto merge = [&](const std::string& path, const std::string& patch) {
    return api.send(Method::patch, pods + path, patch, "merge-patch+json");
  };
  CHECK(merge("/p", R"({"status":{"message":"no"}})").at("/status/message").empty());
  const auto noted = merge("/p/status", R"({"status":{"message":"yes"}})");
  CHECK(noted.at("/status/message") == "yes");
  CHECK(integer_at(noted.body, "/metadata/generation") == 1);
  const auto changed = merge("/p", R"({"spec":{"activeDeadlineSeconds":5}})");
  CHECK(integer_at(changed.body, "/metadata/generation") == 2);
  CHECK(changed.at("/status/message") == "yes");
}

inline void check_lists_and_watches(const RawApi& api) {
  const std::string maps = new_namespace(api, "lists") + "/configmaps";
  const auto create = [&](const std::string& name) {
    api.send(Method::post, maps, R"({"metadata":{"name":")" + name + R"(","labels":{"on":"y"}}})");
  };
  for (const char* name : {"a", "b", "c"}) create(name);

  const auto first = api.get(maps + "?limit=2");
  CHECK(first.at("/items/1/metadata/name") == "b");
  CHECK(first.at("/items/1/kind").empty());
  create("d");
  const auto last =
      api.get(maps + "?limit=2&continue=" + escape_url(first.at("/metadata/continue")));
  CHECK(last.body.at("items").as_array().size() == 1);
  CHECK(last.at("/metadata/continue").empty());
  CHECK(version_of(last) == version_of(first));

  const auto partial = api.get(maps + "?fieldSelector=metadata.name%3Dc",
                               "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1");
  CHECK(partial.at("/items/0/kind") == "PartialObjectMetadata");
  CHECK(partial.at("/items/0/metadata/name") == "c");

  auto lines = api.watch(maps + "?watch=1&labelSelector=on&resourceVersion=" + version_of(first));
  CHECK(lines.next() == "ADDED d");
  api.send(Method::patch, maps + "/a", R"({"data":{"k":"v"}})", "merge-patch+json");
  CHECK(lines.next() == "MODIFIED a");
  const auto left =
      api.send(Method::patch, maps + "/b", R"({"metadata":{"labels":null}})", "merge-patch+json");
  CHECK(lines.next() == "DELETED b");
  CHECK(string_at(lines.last, "/object/metadata/labels/on") == "y");
  CHECK(string_at(lines.last, "/object/metadata/resourceVersion") == version_of(left));
  CHECK(api.watch(maps + "?watch=1&timeoutSeconds=1&resourceVersion=" + version_of(left)).next() ==
        "end");
}

inline void check_all(const RawApi& api) {
  check_writes(api);
  check_apply(api);
  check_status(api);
  check_lists_and_watches(api);
}

}  // namespace keelson::test::conformance
