#include <keelson/client.hpp>
#include <keelson/selector.hpp>
#include "model/patch/partial_write.hpp"
#include "net/client/reads.hpp"
#include "net/client/write_path.hpp"

#include <fmt/format.h>

namespace keelson {
namespace {

using detail::Edit;
using detail::Target;
using detail::Write;
using detail::WriteKind;
using detail::WritePath;
using ReplyText = Task<Result<std::string>>;

std::string_view media_type_of(PatchType type) {
  switch (type) {
    case PatchType::json: return "application/json-patch+json";
    case PatchType::strategic: return "application/strategic-merge-patch+json";
    case PatchType::apply: return "application/apply-patch+yaml";
    case PatchType::merge: break;
  }
  return "application/merge-patch+json";
}

JsonObject& metadata_of(Json& object) {
  Json& metadata = object.as_object()["metadata"];
  return metadata.is_object() ? metadata.get_object() : metadata.emplace_object();
}

/// Finds where `*object` belongs, and gives it the real version in place of "*".
Task<Result<Target>> locate_object(const WritePath* path, Object* object, std::string subresource) {
  auto target = co_await path->core->locate(object->kind(), object->key(), std::move(subresource));
  if (target) object->json.as_object()["apiVersion"] = target->resource->kind.api_version();
  co_return target;
}

Write write_to_object(Target target, std::string_view verb, Method method, const Json& body,
                      WriteOptions options) {
  auto path = detail::object_path(target);
  return {.target = std::move(target),
          .verb = verb,
          .method = method,
          .path = std::move(path),
          .body = to_text(body),
          .options = std::move(options)};
}

Write patch_of(Target target, PatchType type, const Json& body, WriteOptions options) {
  const bool forced = type == PatchType::apply && options.force;
  Write write =
      write_to_object(std::move(target), type == PatchType::apply ? "applying" : "patching",
                      Method::patch, body, std::move(options));
  write.media_type = media_type_of(type);
  if (forced && write.path) detail::add_parameter(*write.path, "force", "true");
  return write;
}

ReplyText create_object(WritePath path, Object object, WriteOptions options) {
  auto target = co_await locate_object(&path, &object, options.subresource);
  if (!target) co_return target.error();
  Write write = write_to_object(std::move(*target), "creating", Method::post, object.json,
                                std::move(options));
  if (write.target.subresource.empty()) {
    write.path = detail::collection_path(*write.target.resource, {.ns = write.target.key.ns});
  }
  co_return co_await path.send(std::move(write));
}

detail::ApplyScope scope_of(const Target& target, std::string_view field_manager = "") {
  return {field_manager, target.subresource, target.resource->has_subresource("status")};
}

Error unread_field(std::string_view field, std::string_view verb, const Target& target) {
  return Error{Errc::bad_input,
               fmt::format(R"(the object holds only metadata, so its "{}" would be lost: read all )"
                           "of it first, or use a patch",
                           field)}
      .during(fmt::format("{} {}", verb, target.text()));
}

/// Whether `object` was made from JSON that looks like that of a metadata-only read.
bool may_be_metadata_read(const Object& object) {
  return object.origin_.read == detail::Origin::Read::unknown &&
         detail::is_bare_metadata(object.json);
}

/// The object as it is stored. Errors: `conflict` if `version` is not empty and not its version.
Task<Result<Json>> stored_object(const WritePath* path, Target target, std::string version,
                                 std::optional<Duration> timeout) {
  target.subresource.clear();
  const Ref<Entry> cached = path->scope ? path->scope->cached_at(target, version) : nullptr;
  Result<std::string> text;
  if (cached) {
    text = cached->json();
  } else {
    text = co_await path->core->get(target, timeout.value_or(path->core->options.timeout));
  }
  if (!text) co_return text.error();
  auto whole = parse_json(*text);
  if (whole && !version.empty() && version != string_at(*whole, "/metadata/resourceVersion")) {
    Error stale{Errc::conflict, fmt::format("it has changed since version {}", version)};
    stale.reason = "Conflict";
    co_return stale.during("updating " + target.text());
  }
  co_return whole;
}

/// Replaces an object with JSON of unknown origin, unless that is the JSON of a metadata-only read.
ReplyText put_json(const WritePath* path, Target target, Json body, WriteOptions options) {
  if (detail::is_bare_metadata(body) && string_at(body, "/kind") == target.resource->kind.name) {
    const auto stored = co_await stored_object(
        path, target, std::string{string_at(body, "/metadata/resourceVersion")}, options.timeout);
    if (!stored) co_return stored.error();
    if (const auto field = detail::field_erased_by_put(*stored, scope_of(target)))
      co_return unread_field(*field, "updating", target);
  }
  co_return co_await path->send(
      write_to_object(std::move(target), "updating", Method::put, body, std::move(options)));
}

ReplyText send_body(WritePath path, Method method, Kind kind, Key key, Json body,
                    WriteOptions options) {
  auto target = co_await path.core->locate(std::move(kind), std::move(key), options.subresource);
  if (!target) co_return target.error();
  if (method == Method::put)
    co_return co_await put_json(&path, std::move(*target), std::move(body), std::move(options));
  co_return co_await path.send(
      write_to_object(std::move(*target), "posting to", method, body, std::move(options)));
}

/// The stored object with the edits that were made through a partial view of it.
Result<Json> edited_whole(Json whole, const Edit& edit) {
  const std::string version{string_at(whole, "/metadata/resourceVersion")};
  if (!whole.is_object()) return detail::mismatch("an object", whole);
  metadata_of(whole).erase("managedFields");
  const Json metadata = detail::type_and_metadata(whole);
  const Json& read = edit.object.origin_.metadata_only() ? metadata : whole;
  auto before = edit.view != nullptr ? edit.view(read) : Result<Json>{read};
  if (!before) return before;
  before->as_object()["apiVersion"] = edit.object.json.at("apiVersion");
  detail::carry_edit(whole, *before, edit.object.json, edit.zeros);
  metadata_of(whole)["resourceVersion"] = version;
  if (edit.view != nullptr) metadata_of(whole).erase("managedFields");
  return whole;
}

ReplyText put_edit(const WritePath* path, Target target, Edit edit, WriteOptions options) {
  auto stored = co_await stored_object(path, target, std::string{edit.object.resource_version()},
                                       options.timeout);
  if (!stored) co_return stored.error();
  if (may_be_metadata_read(edit.object)) {
    const auto seen = edit.view(*stored);
    const auto field = seen ? detail::field_erased_by_put(*seen, scope_of(target)) : std::nullopt;
    if (field) co_return unread_field(*field, "updating", target);
  }
  auto whole = edited_whole(std::move(*stored), edit);
  if (!whole) co_return whole.error().during("decoding " + target.text());
  auto reply =
      co_await path->send(write_to_object(target, "updating", Method::put, *whole, options));
  // Where the schema forbids an empty value, a cleared member can only mean an absent one.
  if (reply.is(Errc::invalid) &&
      detail::drop_refused_empties(*whole, reply.error(), edit.object.json, edit.zeros)) {
    reply = co_await path->send(write_to_object(target, "updating", Method::put, *whole, options));
  }
  co_return reply;
}

ReplyText update_object(WritePath path, Edit edit, WriteOptions options) {
  auto target = co_await locate_object(&path, &edit.object, options.subresource);
  if (!target) co_return target.error();
  if (edit.view != nullptr || edit.object.origin_.metadata_only())
    co_return co_await put_edit(&path, std::move(*target), std::move(edit), std::move(options));
  if (edit.object.origin_.read == detail::Origin::Read::unknown) {
    co_return co_await put_json(&path, std::move(*target), std::move(edit.object.json),
                                std::move(options));
  }
  co_return co_await path.send(write_to_object(std::move(*target), "updating", Method::put,
                                               edit.object.json, std::move(options)));
}

/// Leaves out what an apply may not carry, or should not claim.
void prune_for_apply(Json& wanted, std::string_view subresource) {
  metadata_of(wanted).erase("managedFields");
  if (subresource != "status") return;
  JsonObject kept;
  for (const char* name : {"apiVersion", "kind", "status"}) {
    if (Json* found = wanted.as_object().if_contains(name)) kept.emplace(name, std::move(*found));
  }
  JsonObject& identity = kept["metadata"].emplace_object();
  for (const char* name : {"name", "namespace", "uid", "resourceVersion"}) {
    if (const Json* found = metadata_of(wanted).if_contains(name)) identity.emplace(name, *found);
  }
  wanted = std::move(kept);
}

/// Refuses to apply a metadata-only read over what it lacks. The owners of the fields come from a
/// list, which is a right that such a reader has.
Task<Result<void>> check_partial_apply(const WritePath* path, const Target* target,
                                       const Json* wanted, detail::View view,
                                       WriteOptions options) {
  ListOptions which{.ns = target->key.ns,
                    .fields = name_selector(target->key.name),
                    .metadata_only = true,
                    .timeout = options.timeout};
  const auto listed =
      co_await detail::list_objects(path->core, target->resource->kind, std::move(which));
  if (!listed) co_return listed.error();
  if (listed->empty()) co_return Result<void>{};
  const auto stored = parse_json(listed->front());
  if (!stored) co_return stored.error();
  const auto blank = view(detail::type_and_metadata(*wanted));
  if (!blank) co_return blank.error();
  const auto field = detail::field_harmed_by_apply(*wanted, *blank, *stored,
                                                   scope_of(*target, options.field_manager));
  co_return field ? unread_field(*field, "applying", *target) : Result<void>{};
}

ReplyText apply_object(WritePath path, Object wanted, detail::View view, WriteOptions options) {
  const auto target = co_await locate_object(&path, &wanted, options.subresource);
  if (!target) co_return target.error();
  const bool partial = wanted.origin_.metadata_only() || may_be_metadata_read(wanted);
  prune_for_apply(wanted.json, target->subresource);
  if (path.scope && options.field_manager.empty())
    options.field_manager = path.scope->applier(*target, wanted.json);
  options.field_manager = path.field_manager(options);
  if (path.scope) {
    auto live = co_await path.scope->idle_apply(&*target, &wanted.json, options.field_manager);
    if (live) co_return std::move(*live);
  }
  if (partial) {
    const auto safe = co_await check_partial_apply(&path, &*target, &wanted.json, view, options);
    if (!safe) co_return safe.error();
  }
  auto reply = co_await path.send(patch_of(*target, PatchType::apply, wanted.json, options));
  if (reply && path.scope && !path.core->options.dry_run) {
    path.scope->applied(*target, wanted.json, options.field_manager, *reply);
  }
  co_return reply;
}

ReplyText patch_object(WritePath path, Kind kind, Key key, Patch change, WriteOptions options) {
  if (change.flaw) co_return change.flaw->during("patching " + kind.name + ' ' + key.text());
  auto target = co_await path.core->locate(std::move(kind), std::move(key), options.subresource);
  if (!target) co_return target.error();
  if (path.scope && change.type == PatchType::apply && options.field_manager.empty())
    options.field_manager = path.scope->applier(*target, change.body);
  co_return co_await path.send(
      patch_of(std::move(*target), change.type, change.body, std::move(options)));
}

JsonObject delete_options_json(const DeleteOptions& options, bool dry_run) {
  JsonObject body{
      {"apiVersion", "v1"}, {"kind", "DeleteOptions"}, {"propagationPolicy", "Background"}};
  if (options.propagation == Propagation::foreground) body["propagationPolicy"] = "Foreground";
  if (options.propagation == Propagation::orphan) body["propagationPolicy"] = "Orphan";
  if (options.grace_period_seconds) body["gracePeriodSeconds"] = *options.grace_period_seconds;
  JsonObject preconditions;
  if (!options.uid.empty()) preconditions["uid"] = options.uid;
  if (!options.resource_version.empty())
    preconditions["resourceVersion"] = options.resource_version;
  if (!preconditions.empty()) body["preconditions"] = std::move(preconditions);
  // When a DELETE has a body the server ignores its query, and would really delete.
  if (dry_run) body["dryRun"] = JsonArray{"All"};
  return body;
}

Write removal_of(Target target, const DeleteOptions& options, bool dry_run) {
  Write write =
      write_to_object(std::move(target), "deleting", Method::delete_,
                      Json(delete_options_json(options, dry_run)), {.timeout = options.timeout});
  write.kind = WriteKind::removal;
  return write;
}

Task<Result<void>> remove_object(WritePath path, Kind kind, Key key, DeleteOptions options) {
  auto target = co_await path.core->locate(std::move(kind), std::move(key), "");
  if (!target) co_return target.error();
  const auto reply =
      co_await path.send(removal_of(std::move(*target), options, path.core->options.dry_run));
  co_return reply ? Result<void>{} : reply.error();
}

Task<Result<void>> evict_pod(WritePath path, Key key, DeleteOptions options) {
  auto target = co_await path.core->locate({"v1", "Pod"}, std::move(key), "eviction");
  if (!target) co_return target.error();
  const JsonObject eviction{
      {"apiVersion", "policy/v1"},
      {"kind", "Eviction"},
      {"metadata", to_json(ObjectMeta{.name = target->key.name, .ns = target->key.ns})},
      {"deleteOptions", delete_options_json(options, path.core->options.dry_run)}};
  Write write = write_to_object(std::move(*target), "evicting", Method::post, eviction,
                                {.timeout = options.timeout});
  write.kind = WriteKind::removal;
  const auto reply = co_await path.send(std::move(write));
  co_return reply ? Result<void>{} : reply.error();
}

Task<Result<void>> remove_objects(WritePath path, Kind kind, ListOptions which,
                                  DeleteOptions options) {
  auto target = co_await path.core->locate(std::move(kind), Key{which.ns, ""}, "");
  if (!target) co_return target.error();
  Write write = removal_of(*target, options, path.core->options.dry_run);
  write.kind = WriteKind::removal_of_many;
  write.path = detail::collection_path(*target->resource, which);
  if (target->resource->namespaced && which.ns.empty())
    write.path = Error{Errc::bad_input, "no namespace was named"};
  const auto reply = co_await path.send(std::move(write));
  co_return reply ? Result<void>{} : reply.error();
}

ReplyText send_raw(WritePath path, HttpRequest request) {
  if (request.method != Method::get && request.method != Method::head) {
    if (path.core->options.dry_run) {
      path.core->options.log.info(
          "dry run: not sending",
          {{"method", std::string{to_string(request.method)}}, {"path", request.target}});
      co_return std::string{};
    }
    if (path.scope) path.scope->guard(request);
  }
  co_return co_await path.core->channel.send(std::move(request));
}

}  // namespace

Client::Text Client::create_text(Object object, WriteOptions options) const {
  return catch_cancellation(create_object({core_, scope_}, std::move(object), std::move(options)));
}

Client::Text Client::send_text(Method method, Kind kind, Key key, Json body, WriteOptions options,
                               detail::ReplyPart reply) const {
  return catch_cancellation(send_body({core_, scope_, reply}, method, std::move(kind),
                                      std::move(key), std::move(body), std::move(options)));
}

Client::Text Client::update_text(Edit edit, WriteOptions options) const {
  return catch_cancellation(update_object({core_, scope_}, std::move(edit), std::move(options)));
}

Client::Text Client::apply_text(Object wanted, detail::View view, WriteOptions options) const {
  return catch_cancellation(
      apply_object({core_, scope_}, std::move(wanted), view, std::move(options)));
}

Client::Text Client::patch_text(Kind kind, Key key, Patch change, WriteOptions options,
                                detail::ReplyPart reply) const {
  return catch_cancellation(patch_object({core_, scope_, reply}, std::move(kind), std::move(key),
                                         std::move(change), std::move(options)));
}

Task<Result<void>> Client::remove(Kind kind, Key key, DeleteOptions options) const {
  return catch_cancellation(
      remove_object({core_, scope_}, std::move(kind), std::move(key), std::move(options)));
}

Task<Result<void>> Client::remove(ObjectRef object, DeleteOptions options) const {
  if (!object.uid.empty()) options.uid = std::move(object.uid);
  return remove(std::move(object.kind), std::move(object.key), std::move(options));
}

Task<Result<void>> Client::remove_all(Kind kind, ListOptions which, DeleteOptions options) const {
  return catch_cancellation(
      remove_objects({core_, scope_}, std::move(kind), std::move(which), std::move(options)));
}

Task<Result<void>> Client::evict(Key pod, DeleteOptions options) const {
  return catch_cancellation(evict_pod({core_, scope_}, std::move(pod), std::move(options)));
}

Task<Result<std::string>> Client::request(HttpRequest raw) const {
  return catch_cancellation(send_raw({core_, scope_}, std::move(raw)));
}

}  // namespace keelson
