#include "soak/workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace keelson::test::soak {
namespace {

std::vector<Finding> flaws_of(const Tenant& tenant) {
  std::vector<Finding> findings = tenant.inspect();
  std::erase_if(findings, [](const Finding& finding) { return finding.right(); });
  return findings;
}

void require_right(const Tenant& tenant) {
  if (const auto flaws = flaws_of(tenant); !flaws.empty()) {
    throw std::runtime_error{"what was right has gone wrong:\n" + describe(flaws)};
  }
}

}  // namespace

Workload::Workload(Surroundings& world, std::size_t population) : world_(&world) {
  Tenant::prepare(world);
  for (std::size_t index = 0; index < population; ++index) {
    waiting_.push_back({Tenant{world, ++tenants_made_}, index % 3});
  }
}

void Workload::verify() {
  while (!waiting_.empty()) {
    const std::vector<Finding> findings = waiting_.front().tenant.inspect();
    if (!std::ranges::all_of(findings, &Finding::right)) return;
    for (const Finding& finding : findings) ++tally_[finding.loop];
    ++verified_;
    settled_.push_back(std::move(waiting_.front()));
    waiting_.pop_front();
  }
}

void Workload::advance() {
  while (!settled_.empty()) {
    Member member = std::move(settled_.front());
    settled_.pop_front();
    if (member.turns_to_skip > 0) {
      --member.turns_to_skip;
      settled_.push_back(std::move(member));
      continue;
    }
    Tenant& tenant = member.tenant;
    require_right(tenant);
    switch (tenant.stage()) {
      case Tenant::Stage::created: tenant.change(); break;
      case Tenant::Stage::changed: tenant.remove(); break;
      case Tenant::Stage::deleted:
        tenant.sweep();
        tenant = Tenant{*world_, ++tenants_made_};
        break;
    }
    waiting_.push_back(std::move(member));
    return;
  }
}

void Workload::check_all() const {
  for (const Member& member : waiting_) require_right(member.tenant);
  for (const Member& member : settled_) require_right(member.tenant);
}

std::vector<Finding> Workload::outstanding() const {
  return waiting_.empty() ? std::vector<Finding>{} : flaws_of(waiting_.front().tenant);
}

std::string describe(const std::vector<Finding>& findings) {
  std::string lines;
  for (const auto& [loop, object, found, wanted] : findings) {
    lines += fmt::format("  {}: {} has '{}', not '{}'\n", loop, object, found, wanted);
  }
  return lines;
}

}  // namespace keelson::test::soak
