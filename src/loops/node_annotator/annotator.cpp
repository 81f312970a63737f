#include "loops/node_annotator/annotator.hpp"
#include <keelson/kinds/core.hpp>
#include "loops/node_annotator/decision.hpp"

namespace keelson::loops::annotator {
namespace {

constexpr const char* provider_pointer = "/spec/providerID";

Task<Result<Next>> annotate(cloud::Compute compute, Ref<Entry> woken, Context ctx) {
  const auto provider_id = woken->field(provider_pointer);
  const auto where = cloud::InstanceRef::from_provider_id(provider_id.value_or(""));
  if (!where) co_return Next::idle();
  const auto vm = co_await compute.instance(*where);
  if (!vm) co_return vm.error();
  if (!vm->id) co_return Error{Errc::malformed, "Compute gave the VM no id"};

  // A new Node changes often, so the version to guard the write with is read after the slow call.
  const auto found = co_await ctx.find<Node, Entry>(woken->key());
  if (!found) co_return found.error();
  const Ref<Entry>& latest = *found;
  // A Node that has replaced it may be another VM's, and gets a pass of its own.
  if (!latest || latest->uid() != woken->uid() || latest->field(provider_pointer) != provider_id) {
    co_return Next::idle();
  }
  auto node = latest->as<Object>();
  if (!node) co_return node.error();
  const auto before = node->metadata();
  if (!before) co_return before.error();
  const ObjectMeta after = decide(*before, *vm);
  if (after == *before) co_return Next::idle();

  JsonObject& metadata = node->json.at("metadata").as_object();
  metadata["labels"] = to_json(after.labels);
  metadata["annotations"] = to_json(after.annotations);
  const Client client = ctx.client();
  const auto written =
      co_await client.put<Ignored>(kind_of<Node>(), latest->key(), std::move(node->json), {});
  if (written.is(Errc::conflict)) co_return Next::retry();
  if (!written) co_return written.error().during("annotating the Node");
  if (!ctx.dry_run()) ctx.log().info("annotated", {{"instance", vm->id->text()}});
  co_return Next::idle();
}

}  // namespace

Controller install(Manager& manager, ControllerOptions options, cloud::Compute compute) {
  return manager.control<Node, Entry>(std::string{loop_name})
      .options(std::move(options))
      .may<Node>({rbac::get, rbac::update})
      .when(field_changed("/status/nodeInfo/bootID") || field_changed(provider_pointer))
      .reconcile([compute = std::move(compute)](Ref<Entry> node, Context ctx) {
        return annotate(compute, std::move(node), std::move(ctx));
      });
}

}  // namespace keelson::loops::annotator
