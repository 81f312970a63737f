#include "net/client/write_path.hpp"

#include "model/entry/protobuf_framing.hpp"
#include "model/patch/write_diff.hpp"
#include "model/protobuf/wire.hpp"

namespace keelson::detail {
namespace {

/// These are created only to be answered: nothing is stored.
bool is_review(const Target& target) {
  const Kind& kind = target.resource->kind;
  return kind.group == "authorization.k8s.io" || kind.group == "authentication.k8s.io" ||
         (kind.group.empty() && target.subresource == "token");
}

/// A reply cannot be asked for again, so it is JSON wherever a field that the table lacks would be
/// missed.
bool may_reply_in_protobuf(const WritePath& path, const Target& target) {
  const std::string& part = target.subresource;
  return path.wanted == ReplyPart::metadata && path.core->options.protobuf &&
         !path.core->options.dry_run && (part.empty() || part == "status" || part == "approval") &&
         message_of(target.resource->kind) != nullptr;
}

Json json_or_null(const Result<std::string>& text) {
  if (!text) return nullptr;
  auto json = parse_json(*text);
  return json ? std::move(*json) : Json();
}

/// The server runs the write through admission and defaulting, so the diff is the real one.
Task<Result<std::string>> rehearse(const ClientCore* core, const Write* write,
                                   HttpRequest request) {
  Json before;
  if (write->method == Method::put || write->method == Method::patch) {
    // These two answer with the object itself, which is what a loop has the right to get.
    Target read = write->target;
    if (read.subresource == "status" || read.subresource == "approval") read.subresource.clear();
    const auto current = co_await core->get(std::move(read), request.timeout);
    if (current.is(Errc::cancelled)) co_return current;
    before = json_or_null(current);
  }
  add_parameter(request.target, "dryRun", "All");
  auto reply = co_await core->channel.send(std::move(request), write->options.retry);
  if (!reply) co_return reply;
  std::string diff =
      write->kind == WriteKind::change
          ? describe_write(write->target.resource->kind, std::move(before), json_or_null(reply))
          : "deleted";
  core->options.log.info("dry run: not " + std::string{write->verb},
                         {{"object", write->target.text()}, {"diff", std::move(diff)}});
  co_return reply;
}

}  // namespace

const std::string& WritePath::field_manager(const WriteOptions& options) const {
  return options.field_manager.empty() ? core->options.field_manager : options.field_manager;
}

void WriteScope::guard(HttpRequest& request) const {
  request.admit = [this, own = std::move(request.admit)] {
    auto admitted = admit();
    return admitted && own ? own() : admitted;
  };
}

Task<Result<std::string>> WritePath::send(Write write) const {
  if (!write.path)
    co_return write.path.error().during(std::string{write.verb} + ' ' + write.target.text());
  const bool protobuf = may_reply_in_protobuf(*this, write.target);
  HttpRequest request{
      .method = write.method,
      .target = std::move(*write.path),
      .headers = {{"Accept", protobuf ? std::string{protobuf_media_type} + ",application/json"
                                      : "application/json"},
                  {"Content-Type", std::string{write.media_type}}},
      .body = std::move(write.body),
      .timeout = write.options.timeout.value_or(core->options.timeout)};
  if (write.kind == WriteKind::change) {
    add_parameter(request.target, "fieldManager", field_manager(write.options));
    add_parameter(request.target, "fieldValidation", write.options.strict ? "Strict" : "");
  }

  Result<std::string> reply;
  if (is_review(write.target)) {
    reply = co_await core->channel.send(std::move(request), write.options.retry);
  } else if (core->options.dry_run) {
    reply = co_await rehearse(core.get(), &write, std::move(request));
  } else {
    if (scope) scope->guard(request);
    reply =
        co_await catch_cancellation(core->channel.send(std::move(request), write.options.retry));
    // The write has landed, so a reply that cannot be read only leaves its version unknown.
    if (protobuf && reply && reply->starts_with(protobuf_magic)) {
      reply = protobuf_metadata_as_json(*reply);
      if (!reply) reply = std::string{"{}"};
    }
    if (scope) scope->wrote(write.target, write.kind, reply);
  }
  if (!reply) co_return core->explain(reply.error(), write.verb, write.target);
  co_return reply;
}

}  // namespace keelson::detail
