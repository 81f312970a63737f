#include "actors/webhook/review.hpp"
#include <keelson/text.hpp>

namespace keelson {
namespace webhook {
namespace {

std::optional<AdmissionOperation> parse_operation(std::string_view name) {
  if (name == "CREATE") return AdmissionOperation::create;
  if (name == "UPDATE") return AdmissionOperation::update;
  if (name == "DELETE") return AdmissionOperation::delete_;
  if (name == "CONNECT") return AdmissionOperation::connect;
  return std::nullopt;
}

}  // namespace

Result<Review> parse_review(std::string_view body) {
  auto document = parse_json(body);
  if (!document) return document.error();
  const auto text = [&](std::string_view pointer) {
    return std::string{string_at(*document, pointer)};
  };
  Review review{.api_version = text("/apiVersion")};
  if (text("/kind") != "AdmissionReview" || (review.api_version != "admission.k8s.io/v1" &&
                                             review.api_version != "admission.k8s.io/v1beta1")) {
    return Error{Errc::malformed, "not an AdmissionReview of admission.k8s.io/v1"};
  }
  AdmissionRequest& request = review.request;
  request.uid = text("/request/uid");
  const auto operation = parse_operation(text("/request/operation"));
  if (request.uid.empty() || !operation) {
    return Error{Errc::malformed, "the review's request has no uid or no known operation"};
  }
  request.operation = *operation;
  request.kind.group = text("/request/kind/group");
  request.kind.version = text("/request/kind/version");
  request.kind.name = text("/request/kind/kind");
  request.key = {text("/request/namespace"), text("/request/name")};
  request.resource = text("/request/resource/resource");
  request.subresource = text("/request/subResource");

  JsonObject& fields = document->at("request").get_object();
  request.dry_run = fields["dryRun"] == true;
  if (const Json& about = fields["userInfo"]; !about.is_null()) {
    auto user = from_json<AdmissionUser>(about);
    if (!user) return user.error().during("the review's userInfo");
    request.user = std::move(*user);
  }
  review.object =
      std::move(fields[*operation == AdmissionOperation::delete_ ? "oldObject" : "object"]);
  if (review.object.is_null()) review.object.emplace_object();
  if (*operation == AdmissionOperation::update) review.old_object = std::move(fields["oldObject"]);
  return review;
}

std::string answer_review(const Review& review, const AdmissionVerdict& verdict, JsonArray patch) {
  JsonObject response;
  response["uid"] = review.request.uid;
  response["allowed"] = verdict.allowed;
  if (!verdict.allowed) {
    JsonObject& status = response["status"].emplace_object();
    status["code"] = verdict.code;
    if (verdict.code == 403) status["reason"] = "Forbidden";  // Clients go by the reason first.
    status["message"] = verdict.message;
  } else if (!patch.empty()) {
    response["patchType"] = "JSONPatch";
    response["patch"] = encode_base64(to_text(Json(std::move(patch))));
  }
  if (!verdict.warnings.empty()) {
    JsonArray& warnings = response["warnings"].emplace_array();
    // The API server drops a warning that holds a control character.
    for (const std::string& warning : verdict.warnings) warnings.emplace_back(printable(warning));
  }
  JsonObject answer;
  answer["apiVersion"] = review.api_version;
  answer["kind"] = "AdmissionReview";
  answer["response"] = std::move(response);
  return to_text(Json(std::move(answer)));
}

}  // namespace webhook

AdmissionVerdict AdmissionVerdict::allow() { return {}; }

AdmissionVerdict AdmissionVerdict::deny(std::string why, int status) {
  return {.allowed = false, .message = std::move(why), .code = status};
}

AdmissionVerdict AdmissionVerdict::warn(std::string warning) const {
  AdmissionVerdict copy = *this;
  copy.warnings.push_back(std::move(warning));
  return copy;
}

}  // namespace keelson
