#include "testkit/simulated/writes.hpp"

#include <fmt/format.h>
#include <keelson/patch.hpp>

#include "testkit/simulated/edits.hpp"
#include "testkit/simulated/status.hpp"

namespace keelson::testkit::simulated {
namespace {

HttpResponse success_status() {
  return json_response(R"({"kind":"Status","apiVersion":"v1","metadata":{},"status":"Success"})");
}

/// One write request on its way through storage.
class Writer {
 public:
  Writer(Storage& storage, const Resource& resource, const Call& call, Json body)
      : storage_(&storage),
        table_(&storage.table(resource.kind)),
        call_(&call),
        body_(std::move(body)),
        dry_run_(!call.parameter("dryRun").empty() || find_at(body_, "/dryRun/0") != nullptr) {
    if (resource.has_subresource("status")) scope_ = Scope::all_but_status;
    if (!call.subresource.empty()) scope_ = Scope::status;
  }

  [[nodiscard]] bool exists() const { return table_->find(call_->key) != nullptr; }

  Result<Ref<Stored>> create() {
    if (!call_->key.name.empty()) return refusal(405, "the simulated server has no such action");
    Key key{call_->key.ns, std::string{string_at(body_, "/metadata/name")}};
    const std::string_view prefix = string_at(body_, "/metadata/generateName");
    if (key.name.empty() && !prefix.empty())
      key.name = std::string{prefix} + storage_->unique_suffix();
    if (table_->find(key)) {
      return refusal(409, fmt::format(R"({} "{}" already exists)", call_->plural, key.name),
                     "AlreadyExists");
    }
    return store({std::move(key), std::move(body_), scope_});
  }

  Result<Ref<Stored>> update() {
    if (!exists()) return table_->require(call_->key);
    return store({call_->key, std::move(body_), scope_});
  }

  Result<Ref<Stored>> patch() {
    auto current = table_->require(call_->key);
    if (!current) return current;
    if (call_->header_has("Content-Type", "merge-patch")) {
      return store(merge_patched(**current, body_, scope_));
    }
    if (!call_->header_has("Content-Type", "json-patch")) return refusal(415, "unknown patch type");
    Json object = whole_json(**current);
    if (auto ran = run_json_patch(object, body_); !ran) return ran.error();
    return store({call_->key, std::move(object), scope_});
  }

  Result<Ref<Stored>> apply() {
    const std::string_view manager = call_->parameter("fieldManager");
    if (manager.empty()) return refusal(422, "an apply needs a fieldManager");
    if (!body_.is_object()) return refusal(400, "an apply takes an object");
    const Ref<Stored> current = table_->find(call_->key);
    if (!current && scope_ == Scope::status) return table_->require(call_->key);
    if (!current && !string_at(body_, "/metadata/uid").empty()) {
      return refusal(409, "the object with this uid no longer exists");
    }
    Json object = current ? whole_json(*current) : Json(JsonObject{});
    server_side_apply(object, body_, manager, call_->subresource);
    return store({call_->key, std::move(object), scope_});
  }

  Result<Ref<Stored>> remove() {
    auto current = table_->require(call_->key);
    if (!current) return current;
    const Json object = metadata_json(**current);
    for (const std::string field : {"/uid", "/resourceVersion"}) {
      const std::string_view wanted = string_at(body_, "/preconditions" + field);
      if (!wanted.empty() && wanted != string_at(object, "/metadata" + field)) {
        return refusal(409, "a precondition failed: " + field.substr(1));
      }
    }
    return storage_->remove(*table_, *current, dry_run_);
  }

  Result<Ref<Stored>> remove_all() {
    const auto filter = Filter::of(*call_);
    if (!filter) return filter.error();
    const auto objects = table_->objects;
    for (const auto& [key, object] : objects) {
      if (filter->matches(*object)) storage_->remove(*table_, object, dry_run_);
    }
    return Ref<Stored>{};
  }

  /// Gives the object to answer with, or null for a plain success.
  Result<Ref<Stored>> run() {
    switch (call_->verb) {
      case Verb::create: return create();
      case Verb::update: return update();
      case Verb::patch: return patch();
      case Verb::apply: return apply();
      case Verb::delete_: return remove();
      default: return remove_all();
    }
  }

 private:
  Result<Ref<Stored>> store(Write write) {
    write.dry_run = dry_run_;
    return storage_->write(*table_, std::move(write));
  }

  Storage* storage_;
  Table* table_;
  const Call* call_;
  Json body_;
  bool dry_run_;
  Scope scope_ = Scope::everything;
};

}  // namespace

Write merge_patched(const Stored& current, const Json& patch, Scope scope) {
  const bool only_metadata = scope != Scope::status && patch.is_object() &&
                             patch.get_object().size() == 1 &&
                             find_at(patch, "/metadata") != nullptr;
  Write write{.key = current.key,
              .object = only_metadata ? metadata_json(current) : whole_json(current),
              .scope = only_metadata ? Scope::metadata : scope};
  merge_into(write.object, patch);
  return write;
}

Result<HttpResponse> answer_write(Storage& storage, const Resource& resource, const Call& call,
                                  const Form& form) {
  constexpr std::size_t largest_body = std::size_t{3} << 20U;
  if (call.request.body.size() > largest_body) return refusal(413, "the request is too large");
  auto body = call.request.body.empty() ? Result<Json>{Json{}} : parse_json(call.request.body);
  if (!body) return body.error();

  Writer writer{storage, resource, call, std::move(*body)};
  const bool creates = call.verb == Verb::create || (call.verb == Verb::apply && !writer.exists());
  const auto written = writer.run();
  if (!written) return written.error();
  return *written ? json_response(form.text(**written), creates ? 201 : 200) : success_status();
}

}  // namespace keelson::testkit::simulated
