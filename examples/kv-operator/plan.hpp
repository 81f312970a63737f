#pragma once
#include <keelson/api/apps_v1.hpp>
#include <keelson/api/batch_v1.hpp>
#include <keelson/api/policy_v1.hpp>
#include "kv.hpp"

namespace kv {

using api::apps_v1::StatefulSet;
using api::batch_v1::CronJob;
using api::policy_v1::PodDisruptionBudget;

Service service_for(const KeyValueStore& store);
StatefulSet members_for(const KeyValueStore& store);
PodDisruptionBudget budget_for(const KeyValueStore& store);
CronJob backups_for(const KeyValueStore& store, const std::string& image);

/// Null if none is outdated, or if the store cannot spare one now.
Ref<Pod> next_to_restart(const StatefulSet& members, const std::vector<Ref<Pod>>& pods);
v1::KeyValueStoreStatus status_for(const KeyValueStore& store, const StatefulSet& members,
                                   WallTime now);

}  // namespace kv
