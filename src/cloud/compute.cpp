#include "cloud/compute.hpp"
#include <keelson/text.hpp>

#include <fmt/format.h>
#include <boost/algorithm/string/replace.hpp>

#include <algorithm>
#include <functional>

namespace keelson::cloud {
namespace {

/// The members that are read from any of Compute's lists.
struct PageItem {
  std::string name;
  std::string referrer;
};
BOOST_DESCRIBE_STRUCT(PageItem, (), (name, referrer))

struct ManagedInstance {
  std::optional<InstanceId> id;  ///< Absent while the VM is being made.
};
BOOST_DESCRIBE_STRUCT(ManagedInstance, (), (id))

struct Page {
  std::vector<PageItem> items;
  std::vector<ManagedInstance> managed_instances;
  std::string next_page_token;
};
BOOST_DESCRIBE_STRUCT(Page, (), (items, managed_instances, next_page_token))

struct SigningKey {
  std::string ek_pub;
};
BOOST_DESCRIBE_STRUCT(SigningKey, (), (ek_pub))

struct ShieldedIdentity {
  SigningKey signing_key;
};
BOOST_DESCRIBE_STRUCT(ShieldedIdentity, (), (signing_key))

/// Reads pages until `enough` accepts one, and says whether it did.
Task<Result<bool>> search_pages(Service service, Method method, Result<std::string> target,
                                std::function<bool(const Page&)> enough) {
  constexpr int most_pages = 1000;
  if (!target) co_return target.error();
  std::string token;
  for (int count = 0; count < most_pages; ++count) {
    const std::string paging = token.empty() ? "" : "&pageToken=" + escape_url(token);
    const auto page = co_await service.fetch<Page>({.method = method, .target = *target + paging});
    if (!page) co_return page.error();
    if (enough(*page)) co_return true;
    if (page->next_page_token.empty()) co_return false;
    if (std::exchange(token, page->next_page_token) == page->next_page_token) break;
  }
  co_return Error{Errc::malformed, "the list's pages never end"};
}

Task<Result<std::vector<std::string>>> collect_pages(Service service, Result<std::string> target,
                                                     std::string PageItem::* member) {
  std::vector<std::string> values;
  const auto read = co_await search_pages(std::move(service), Method::get, std::move(target),
                                          [&](const Page& page) {
                                            for (const PageItem& item : page.items)
                                              values.push_back(item.*member);
                                            return false;
                                          });
  if (!read) co_return read.error();
  co_return values;
}

std::vector<std::string> parts_of(const InstanceRef& vm, const std::string& action = {}) {
  std::vector<std::string> parts{"projects", vm.project, "zones", vm.zone, "instances", vm.name};
  if (!action.empty()) parts.push_back(action);
  return parts;
}

std::string versioned_path(const Endpoint& base) {
  constexpr std::string_view suffix = "/projects";
  std::string path = base.as_base().path;
  if (path.ends_with(suffix)) path.resize(path.size() - suffix.size());
  return path;
}

}  // namespace

Result<std::string> api_target(std::string prefix, const std::vector<std::string>& parts) {
  for (const std::string& part : parts) {
    if (part.find_first_not_of('.') == std::string::npos) {
      return Error{Errc::not_found, fmt::format(R"(nothing is named "{}")", part)};
    }
    prefix += '/' + escape_url(part);
  }
  return prefix + "?alt=json&prettyPrint=false";
}

Compute::Compute(const Endpoint& base, Tokens tokens, const Environment& environment)
    : service_({.server = base.origin}, std::move(tokens), environment),
      v1_path_(versioned_path(base)),
      beta_path_(boost::algorithm::replace_all_copy(v1_path_, "v1", "beta")),
      calls_(CallMetrics::of_calls(environment.metrics)) {}

Task<Result<std::vector<std::string>>> Compute::zones(std::string project) const {
  return collect_pages(service_, api_target(v1_path_, {"projects", std::move(project), "zones"}),
                       &PageItem::name);
}

Task<Result<Instance>> Compute::instance(InstanceRef vm) const {
  const auto target = api_target(v1_path_, parts_of(vm));
  if (!target) co_return target.error();
  const TimePoint started = std::chrono::steady_clock::now();
  auto found = co_await service_.fetch<Instance>({.target = *target});
  if (found && !found->id && found->name.empty() && found->network_interfaces.empty()) {
    found = Error{Errc::malformed, "the reply describes no instance"};
  }
  calls_.record_call("compute.InstancesService.Get", found, started);
  if (!found) co_return found.error().during(fmt::format("getting VM {}/{}", vm.zone, vm.name));
  co_return found;
}

Task<Result<std::string>> Compute::attestation_key(InstanceRef vm) const {
  const auto target = api_target(beta_path_, parts_of(vm, "getShieldedVmIdentity"));
  if (!target) co_return target.error();
  const TimePoint started = std::chrono::steady_clock::now();
  auto identity = co_await service_.fetch<ShieldedIdentity>({.target = *target});
  calls_.record_call("compute.InstancesService.GetShieldedVmIdentity", identity, started);
  if (!identity) co_return identity.error().during("getting the attestation key of " + vm.name);
  co_return std::move(identity->signing_key.ek_pub);
}

Task<Result<bool>> Compute::manages(std::string project, Group group, InstanceId id) const {
  auto target = api_target(
      v1_path_, {"projects", std::move(project), group.regional ? "regions" : "zones",
                 group.location, "instanceGroupManagers", group.name, "listManagedInstances"});
  const TimePoint started = std::chrono::steady_clock::now();
  auto found =
      co_await search_pages(service_, Method::post, std::move(target), [id](const Page& page) {
        return std::ranges::any_of(page.managed_instances,
                                   [id](const ManagedInstance& vm) { return vm.id == id; });
      });
  calls_.record_call("compute.InstanceGroupManagersService.ListManagedInstances", found, started);
  if (!found) co_return found.error().during("listing instance group " + group.name);
  co_return found;
}

Task<Result<std::vector<std::string>>> Compute::referrers(InstanceRef vm) const {
  return collect_pages(service_, api_target(v1_path_, parts_of(vm, "referrers")),
                       &PageItem::referrer);
}

}  // namespace keelson::cloud
