#include "actors/admin/metrics_access.hpp"

#include <keelson/api/authentication_v1.hpp>
#include <keelson/kinds/authorization.hpp>
#include <keelson/text.hpp>

#include <boost/algorithm/string/predicate.hpp>

namespace keelson::detail {
namespace {

/// How long a revoked token or right goes on working, and how long a new one may take to start.
constexpr std::chrono::seconds allowed_for{60};
constexpr std::chrono::seconds refused_for{5};
/// Strangers choose the tokens. Theirs give way to a scraper's.
constexpr std::size_t most_remembered = 64;

/// Empty if there is none.
std::string bearer_token(const Headers& headers) {
  constexpr std::string_view scheme = "Bearer ";
  const std::string_view given = find_header(headers, "Authorization").value_or("");
  if (!boost::algorithm::istarts_with(given, scheme)) return {};
  const std::string_view token = trim(given.substr(scheme.size()));
  const auto visible = [](char letter) { return letter > ' ' && letter <= '~'; };
  return std::string{std::ranges::all_of(token, visible) ? token : ""};
}

}  // namespace

Task<Result<std::optional<ServerResponse>>> MetricsAccess::refusal(Headers headers) {
  std::string token = bearer_token(headers);
  std::optional<Answer> answer = token.empty() ? Answer::unauthenticated : recall(token);
  if (!answer) {
    const auto reviewed = co_await review(token);
    if (!reviewed) co_return reviewed.error();
    answer = *reviewed;
    remember(std::move(token), *reviewed);
  }
  if (answer == Answer::allowed) co_return std::nullopt;
  if (answer == Answer::forbidden)
    co_return ServerResponse::text(403, "this user may not get the non-resource URL /metrics\n");
  auto challenge = ServerResponse::text(401, "give a bearer token that the API server knows\n");
  challenge.headers.push_back({"WWW-Authenticate", "Bearer"});
  co_return challenge;
}

Task<Result<MetricsAccess::Answer>> MetricsAccess::review(std::string token) const {
  api::authentication_v1::TokenReview whose;
  whose.spec.token = std::move(token);
  const auto identified = co_await client_.create(whose);
  if (!identified) co_return identified.error().during("reviewing a scraper's token");
  if (!identified->status.authenticated) co_return Answer::unauthenticated;

  const api::authentication_v1::UserInfo& user = identified->status.user;
  SubjectAccessReview question;
  auto& wanted = question.spec.non_resource_attributes.emplace();
  wanted.path = "/metrics";
  wanted.verb = "get";
  question.spec.user = user.username;
  question.spec.uid = user.uid;
  question.spec.groups = user.groups;
  question.spec.extra = {user.extra.begin(), user.extra.end()};
  const auto judged = co_await client_.create(question);
  if (!judged) co_return judged.error().during("reviewing a scraper's access");
  co_return judged->status.allowed ? Answer::allowed : Answer::forbidden;
}

std::optional<MetricsAccess::Answer> MetricsAccess::recall(const std::string& token) {
  const std::scoped_lock lock{mutex_};
  std::erase_if(answers_,
                [now = clock_->now()](const auto& one) { return one.second.until <= now; });
  const auto found = answers_.find(token);
  return found == answers_.end() ? std::nullopt : std::optional{found->second.answer};
}

void MetricsAccess::remember(std::string token, Answer answer) {
  const std::scoped_lock lock{mutex_};
  if (answers_.size() >= most_remembered) {
    answers_.erase(
        std::ranges::min_element(answers_, {}, [](const auto& one) { return one.second.until; }));
  }
  const auto lifetime = answer == Answer::allowed ? allowed_for : refused_for;
  answers_.insert_or_assign(std::move(token), Remembered{answer, clock_->now() + lifetime});
}

}  // namespace keelson::detail
