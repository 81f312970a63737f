#include <keelson/api/authentication_v1.hpp>
#include <keelson/api/autoscaling_v1.hpp>
#include <keelson/client.hpp>

/// \file
/// Scale and token requests, over the client's general calls.

namespace keelson {
namespace {

using api::authentication_v1::TokenRequest;
using api::autoscaling_v1::Scale;

Task<Result<ScaleReport>> scale_report(Task<Result<Scale>> call) {
  auto scale = co_await std::move(call);
  if (!scale) co_return scale.error();
  co_return ScaleReport{.wanted = scale->spec.replicas,
                        .present = scale->status.replicas,
                        .selector = std::move(scale->status.selector)};
}

Task<Result<AccountToken>> issued_token(Task<Result<TokenRequest>> call) {
  auto reply = co_await std::move(call);
  if (!reply) co_return reply.error();
  co_return AccountToken{.token = std::move(reply->status.token),
                         .expires = reply->status.expiration_timestamp.value_or(WallTime{})};
}

}  // namespace

Task<Result<ScaleReport>> Client::get_scale(Kind kind, Key key) const {
  return catch_cancellation(
      scale_report(get<Scale>(std::move(kind), std::move(key), {.subresource = "scale"})));
}

Task<Result<ScaleReport>> Client::scale(Kind kind, Key key, std::int32_t replicas) const {
  const JsonObject change{{"spec", JsonObject{{"replicas", replicas}}}};
  return catch_cancellation(scale_report(patch<Scale>(
      std::move(kind), std::move(key), Patch::merge(change), {.subresource = "scale"})));
}

Task<Result<AccountToken>> Client::create_token(Key account, AccountTokenOptions options) const {
  TokenRequest request;
  request.spec.audiences = std::move(options.audiences);
  if (options.lifetime) {
    request.spec.expiration_seconds =
        std::chrono::ceil<std::chrono::seconds>(*options.lifetime).count();
  }
  if (const auto& bound = options.bound_to) {
    request.spec.bound_object_ref = {.kind = bound->kind.name,
                                     .api_version = bound->kind.api_version(),
                                     .name = bound->key.name,
                                     .uid = bound->uid};
  }
  return catch_cancellation(issued_token(post<TokenRequest>(
      {"v1", "ServiceAccount"}, std::move(account), to_json(request), {.subresource = "token"})));
}

}  // namespace keelson
