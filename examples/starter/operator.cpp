#include "operator.hpp"
#include "api.hpp"

using namespace keelson;

namespace {

Crd<v1::Widget> definition() {
  Crd<v1::Widget> crd{"Keeps a greeting in a ConfigMap."};
  crd.member(&v1::WidgetSpec::greeting, "What to say.").max_length(100);
  crd.member(&v1::WidgetSpec::audience, "Whom to say it to.").required().min_length(1);
  return crd.column("Audience", &v1::WidgetSpec::audience).condition_column("Ready");
}

// Runs for each object at start, and whenever it or its ConfigMap changes.
Task<Result<Next>> reconcile(Ref<v1::Widget> object, Context ctx) {
  const ObjectMeta& metadata = object->metadata;
  const ConfigMap wanted{.metadata = child_of(*object, metadata.name + "-greeting"),
                         .data = {{"text", object->spec.greeting + ", " + object->spec.audience}}};
  const auto applied = co_await ctx.client().apply(wanted);
  if (!applied) co_return applied.error();  // Logged, and retried with back-off.

  v1::Widget report{.metadata = {.name = metadata.name, .ns = metadata.ns},
                    .status = {metadata.generation, object->status.conditions}};
  set_condition(report.status.conditions,
                {.type = "Ready", .status = ConditionStatus::True, .reason = "Published"},
                ctx.clock()->wall_time());
  const auto reported = co_await ctx.client().apply_status(report);
  if (!reported) co_return reported.error();
  co_return Next::idle();
}

void add_controllers(Manager& manager) {
  manager.control<v1::Widget>("widgets").owns<ConfigMap>().reconcile(reconcile);
}

}  // namespace

Operator make_operator() {
  return {.name = "widget-operator", .definitions = {definition()}, .controllers = add_controllers};
}
