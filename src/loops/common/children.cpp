#include "loops/common/children.hpp"

#include <keelson/text.hpp>
#include "loops/common/digest.hpp"

#include <fmt/format.h>

#include <utility>
#include <vector>

namespace keelson::loops {
namespace {

struct WarningSubject {
  std::string api_version;
  std::string kind;
  std::string ns;
  std::string name;
  std::string uid;
  static constexpr JsonNames<1> json_names{{{"ns", "namespace"}}};
};
BOOST_DESCRIBE_STRUCT(WarningSubject, (), (api_version, kind, ns, name, uid))

struct WarningEvent {
  static constexpr std::string_view api_version = "events.k8s.io/v1", kind = "Event";
  ObjectMeta metadata;
  MicroTime event_time;
  std::string reporting_controller;
  std::string reporting_instance = "keelson";
  std::string action = "Reconcile";
  std::string type = "Warning";
  std::string reason;
  WarningSubject regarding;
  std::string note;
};
BOOST_DESCRIBE_STRUCT(WarningEvent, (),
                      (metadata, event_time, reporting_controller, reporting_instance, action, type,
                       reason, regarding, note))

/// The same for the same complaint, so that the cluster itself remembers having been told.
std::string warning_name(const ObjectRef& owner, std::int64_t generation, std::string_view note) {
  std::string stem = owner.key.name.substr(0, 200);
  stem.erase(stem.find_last_not_of("-.") + 1);
  return fmt::format("{}.{:.16}", stem,
                     sha256_hex(fmt::format("{} {} {}", owner.uid, generation, note)));
}

Task<Result<void>> create_once(Client client, WarningEvent event) {
  const auto found = co_await client.get<Ignored>(kind_of<WarningEvent>(), event.metadata.key());
  if (found) co_return Result<void>{};
  if (!found.is(Errc::not_found)) co_return found.error();
  const auto created = co_await client.create(event);
  if (!created && !created.is(Errc::already_exists)) co_return created.error();
  co_return Result<void>{};
}

}  // namespace

void declare_children(Manager& manager, const Kind& owner, const std::vector<Kind>& children) {
  manager.may(owner, {rbac::get});
  manager.may(owner, {rbac::update}, {.subresource = "finalizers"});
  for (const Kind& child : children) manager.may(child, {rbac::get, rbac::create, rbac::patch});
}

void declare_warnings(Manager& manager, std::string ns) {
  manager.may({"events.k8s.io/v1", "Event"}, {rbac::get, rbac::create}, {.ns = std::move(ns)});
}

Mapper owner_by_suffix(std::string suffix) {
  return [suffix = std::move(suffix)](const Entry& child) -> std::vector<Key> {
    Key owner = child.key();
    if (owner.name.size() <= suffix.size() || !owner.name.ends_with(suffix)) return {};
    owner.name.resize(owner.name.size() - suffix.size());
    return {std::move(owner)};
  };
}

Task<Result<bool>> is_current(Client client, ObjectRef owner, std::int64_t generation) {
  const auto live = co_await client.get<PartialObject>(owner.kind, owner.key);
  if (live.is(Errc::not_found)) co_return false;
  if (!live) co_return live.error();
  const ObjectMeta& metadata = live->metadata;
  co_return metadata.uid == owner.uid&& metadata.generation == generation &&
      !metadata.deletion_timestamp;
}

Error judged(const Error& failure) {
  return failure.code == Errc::invalid ? failure.permanent() : failure;
}

Task<Result<Next>> conclude(Context context, std::string loop, ObjectRef owner,
                            std::int64_t generation, std::string reason, Error failure) {
  if (!failure.terminal) {
    if (failure.code == Errc::conflict || failure.code == Errc::already_exists) {
      co_return Next::retry();
    }
    co_return failure;
  }
  WarningEvent event;
  event.note = truncate_utf8(printable(failure.text()), 1024);
  event.metadata.name = warning_name(owner, generation, event.note);
  event.metadata.ns = owner.key.ns.empty() ? "default" : owner.key.ns;
  event.event_time = {context.clock()->wall_time()};
  event.reporting_controller = std::move(loop);
  event.reason = std::move(reason);
  event.regarding = {owner.kind.api_version(), owner.kind.name, owner.key.ns, owner.key.name,
                     owner.uid};
  const auto told = co_await create_once(context.client(), std::move(event));
  if (told) co_return failure;
  if (!told.is(Errc::forbidden) && !told.is(Errc::invalid)) {
    co_return told.error().during("reporting " + failure.text());
  }
  context.log().warning("the Event was refused", {{"error", told.error().text()}});
  co_return failure;
}

}  // namespace keelson::loops
