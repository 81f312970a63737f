#include "actors/admin/actors_report.hpp"

#include <keelson/text.hpp>

namespace keelson::detail {
namespace {

template <class T>
Json report_json(const T& value) {
  if constexpr (std::same_as<T, std::string>) {
    return Json(printable(value));
  } else if constexpr (boost::describe::has_describe_members<T>::value) {
    JsonObject object;
    boost::mp11::mp_for_each<Members<T>>([&]<class Member>(Member) {
      object.emplace(camel_case(Member::name), report_json(value.*Member::pointer));
    });
    return object;
  } else if constexpr (requires { value.begin(); }) {
    JsonArray array;
    for (const auto& element : value) array.push_back(report_json(element));
    return array;
  } else {
    return to_json(value);
  }
}

}  // namespace

ActorsReport report_of(const ManagerStatus& status) {
  ActorsReport report{.name = status.name,
                      .identity = status.identity,
                      .leadership = status.leadership,
                      .shards = status.shards,
                      .dry_run = status.dry_run,
                      .controllers = status.controllers};
  for (const auto& [name, problem] : status.readiness) {
    if (!problem.empty()) report.waiting_for.emplace_back(name).append(": ").append(problem);
  }
  report.ready = report.waiting_for.empty();
  for (const WatchStatus& watch : status.watches) {
    report.watches.push_back({.name = watch.name,
                              .phase = watch.phase,
                              .synced = watch.synced,
                              .objects = watch.objects,
                              .bytes = watch.bytes,
                              .events = watch.events,
                              .relists = watch.relists,
                              .errors = watch.errors,
                              .seconds_since_contact = watch.seconds_since_contact,
                              .last_error = watch.failure_text});
  }
  return report;
}

std::string report_text(const ActorsReport& report) { return to_text(report_json(report)) + '\n'; }

}  // namespace keelson::detail
