#include "loops/authenticator/loop.hpp"

#include <keelson/owner.hpp>
#include "loops/authenticator/account.hpp"
#include "loops/common/children.hpp"

#include <algorithm>
#include <functional>
#include <memory>
#include <utility>

namespace keelson::loops::authenticator {
namespace {

/// Conditions that were changed, unless into the report of a failure: that is this loop's own
/// write, and waking for it would cut the back-off short.
Predicate conditions_disturbed() {
  static constexpr const char* pointer = "/status";
  return {[](const Change& change) {
            if (!change.before || !change.after) return true;
            const auto text = change.after->field(pointer);
            if (text == change.before->field(pointer)) return false;
            const auto status = from_text<PlaneStatus>(text.value_or("{}"));
            return !status || std::ranges::none_of(status->conditions, [](const auto& condition) {
              return condition.type == "Ready" && !condition.message.empty();
            });
          },
          {pointer}};
}

/// `wanted`, to be refused if the child has changed since it was read.
template <class Child>
Child guarded_by(Child wanted, const Ref<Child>& read) {
  if (read) wanted.metadata.resource_version = read->metadata.resource_version;
  return wanted;
}

class Authenticator {
 public:
  explicit Authenticator(Settings settings)
      : images_(std::move(settings.images)),
        account_(std::move(settings.account_id), std::move(settings.metadata_endpoint)) {}

  Task<Result<Next>> reconcile(Ref<ControlPlane> plane, Context context) {
    if (plane->metadata.deletion_timestamp) co_return Next::idle();
    const auto kept = co_await keep_objects(plane, context);
    if (kept && !*kept) co_return Next::idle();
    if (kept.is(Errc::cancelled) || kept.is(Errc::not_leader)) co_return kept.error();
    if (!kept && kept.error().http_status == 409) co_return Next::retry();
    const Result<void> outcome = kept ? Result<void>{} : Result<void>{judged(kept.error())};

    if (const auto status = status_after(plane->status, outcome, context.clock()->wall_time())) {
      JsonObject body;
      body["status"] = to_json(*status);
      const Patch change = Patch::merge(body).if_version(plane->metadata.resource_version);
      const WriteOptions options{.subresource = "status"};
      const auto written = co_await context.client().patch<ControlPlane, Ignored>(
          plane->metadata.key(), change, options);
      if (written.is(Errc::not_found)) co_return Next::idle();
      if (written.is(Errc::conflict)) co_return Next::retry();
      if (!written) co_return written.error().during("writing the conditions");
    }
    if (!outcome) co_return outcome.error();
    // For the one change that wakes nothing, a failure that someone else wrote.
    co_return Next::after(std::chrono::minutes{1});
  }

 private:
  /// False if the ControlPlane proved to be out of date, and nothing was done.
  Task<Result<bool>> keep_objects(Ref<ControlPlane> plane, Context context) {
    const ObjectMeta& owner = plane->metadata;
    const auto config = co_await context.find<ConfigMap>(Key{owner.ns, owner.name + config_suffix});
    if (!config) co_return config.error();
    const auto daemon = co_await context.find<DaemonSet>(Key{owner.ns, owner.name + daemon_suffix});
    if (!daemon) co_return daemon.error();
    if (auto clear = check(*plane, config->get(), daemon->get()); !clear) co_return clear.error();
    const auto account = co_await account_.id();
    if (!account) co_return account.error();

    const auto ours = [&](const auto& child) {
      return child && control_of(child->metadata, *plane) == Control::ours;
    };
    if (!ours(*config) || !ours(*daemon)) {
      auto current = co_await is_current(context.client(), ref_of(*plane), owner.generation);
      if (!current || !*current) co_return current;
    }
    const auto configured =
        co_await context.client().apply(guarded_by(wanted_config(*plane, *account), *config));
    if (!configured) co_return configured.error().during("applying the ConfigMap");
    const auto running =
        co_await context.client().apply(guarded_by(wanted_daemon(*plane, images_), *daemon));
    if (!running) co_return running.error().during("applying the DaemonSet");
    co_return true;
  }

  Images images_;
  Account account_;
};

}  // namespace

Controller add_loop(Manager& manager, Settings settings, ControllerOptions options) {
  declare_children(manager, kind_of<ControlPlane>(), {kind_of<ConfigMap>(), kind_of<DaemonSet>()});
  return manager.control<ControlPlane>("authenticator")
      .may<ControlPlane>({rbac::patch}, {.subresource = "status"})
      .options(std::move(options))
      .when(generation_changed() || conditions_disturbed())
      .watches<ConfigMap>(owner_by_suffix(config_suffix), {.shard_local = true})
      .watches<DaemonSet>(
          owner_by_suffix(daemon_suffix), {.shard_local = true},
          generation_changed() || labels_changed() || field_changed("/metadata/ownerReferences"))
      .reconcile([loop = std::make_shared<Authenticator>(std::move(settings))](
                     Ref<ControlPlane> plane, Context context) {
        return loop->reconcile(std::move(plane), std::move(context));
      });
}

}  // namespace keelson::loops::authenticator
