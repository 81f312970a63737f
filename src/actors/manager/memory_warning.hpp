#pragma once
#include <keelson/manager.hpp>
#include "actors/manager/cgroups.hpp"

#include <map>

namespace keelson::detail {

/// Says that the process nears its memory limit, and which watches hold the most, while it can.
class MemoryWarning {
 public:
  MemoryWarning(Logger log, Metrics metrics) : log_(std::move(log)), metrics_(std::move(metrics)) {}

  /// `use` is empty if there is no limit. Gives how soon to look again.
  Duration look(std::optional<MemoryUse> use, const std::vector<WatchStatus>& watches);

 private:
  Logger log_;
  Metrics metrics_;
  std::map<std::string, Gauge> named_;
  double warned_at_ = 0;  // The share of the limit at the last warning. 0 once it has passed.
};

}  // namespace keelson::detail
