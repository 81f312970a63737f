#include "cloud/hms.hpp"

namespace keelson::cloud {
namespace {

struct Mapping {
  std::string kns_name;
  std::string ksa_name;
  std::string gsa_email;
  bool operator==(const Mapping&) const = default;
};
BOOST_DESCRIBE_STRUCT(Mapping, (), (kns_name, ksa_name, gsa_email))

struct Mappings {
  std::vector<Mapping> requested_mappings;
  std::vector<Mapping> permitted_mappings;
  std::vector<Mapping> denied_mappings;
};
BOOST_DESCRIBE_STRUCT(Mappings, (), (requested_mappings, permitted_mappings, denied_mappings))

/// An optional member is written even when it is empty, and the empty set must be sent.
struct NodeAccounts {
  std::string node_name;
  std::optional<std::vector<std::string>> gsa_emails;
  std::string node_zone;
};
BOOST_DESCRIBE_STRUCT(NodeAccounts, (), (node_name, gsa_emails, node_zone))

}  // namespace

Task<Result<bool>> authorize_mapping(Webhook hms, Key account, std::string email) {
  const Mapping asked{.kns_name = std::move(account.ns),
                      .ksa_name = std::move(account.name),
                      .gsa_email = std::move(email)};
  const Mappings question{.requested_mappings = {asked}};
  const auto body = co_await hms.ask(to_text(to_json(question)));
  if (!body) co_return body.error();
  const auto answer = from_text<Mappings>(*body);
  if (!answer) co_return answer.error();
  const auto leads = [&](const std::vector<Mapping>& list) {
    return !list.empty() && list.front() == asked;
  };
  if (leads(answer->permitted_mappings)) co_return true;
  if (leads(answer->denied_mappings)) co_return false;
  co_return Error{Errc::malformed, "the answer is not about the pair that was asked about"};
}

Task<Result<void>> sync_node(Webhook hms, std::string node, std::string zone,
                             std::set<std::string> emails, Context ctx) {
  const NodeAccounts accounts{.node_name = std::move(node),
                              .gsa_emails = std::vector<std::string>(emails.begin(), emails.end()),
                              .node_zone = std::move(zone)};
  const auto sent = co_await hms.write(to_text(to_json(accounts)), std::move(ctx));
  if (!sent) co_return sent.error();
  co_return Result<void>{};
}

}  // namespace keelson::cloud
