#include "operator/webhooks/conversion.hpp"

#include "net/async/coroutine.hpp"

namespace keelson::program {
namespace {

struct ConversionRequest {
  std::string uid;
  std::string desired_api_version;
  std::vector<Json> objects;
  static constexpr JsonNames<1> json_names{{{"desired_api_version", "desiredAPIVersion"}}};
};
BOOST_DESCRIBE_STRUCT(ConversionRequest, (), (uid, desired_api_version, objects))

struct ConversionOutcome {
  std::string status;
  std::string message;
};
BOOST_DESCRIBE_STRUCT(ConversionOutcome, (), (status, message))

struct ConversionResponse {
  std::string uid;
  ConversionOutcome result;
  std::vector<Json> converted_objects;
};
BOOST_DESCRIBE_STRUCT(ConversionResponse, (), (uid, result, converted_objects))

struct ConversionReview {
  std::string api_version;
  std::string kind;
  std::optional<ConversionRequest> request;
  std::optional<ConversionResponse> response;
};
BOOST_DESCRIBE_STRUCT(ConversionReview, (), (api_version, kind, request, response))

ConversionResponse convert_all(const AnyCrd& crd, const ConversionRequest& request,
                               const Logger& log) {
  const auto failure = [&](const Error& error, std::string told) {
    log.error("a conversion failed", {{"error", error.text()}});
    return ConversionResponse{request.uid, {"Failure", std::move(told)}};
  };
  ConversionResponse response{request.uid, {"Success"}};
  try {
    for (const Json& object : request.objects) {
      auto converted = crd.convert(object, request.desired_api_version);
      if (!converted) return failure(converted.error(), converted.error().text());
      response.converted_objects.push_back(std::move(*converted));
    }
  } catch (...) {
    return failure(detail::error_from_exception(std::current_exception()),
                   "the conversion failed; the operator's log says why");
  }
  return response;
}

}  // namespace

ServerResponse answer_conversion(const AnyCrd& crd, const ServerRequest& request,
                                 const Logger& log) {
  auto review = from_text<ConversionReview>(request.body);
  if (!review) return ServerResponse::text(400, review.error().text() + '\n');
  if (request.method != Method::post || !review->request)
    return ServerResponse::text(400, "POST a ConversionReview with a request\n");
  review->response = convert_all(crd, *review->request, log);
  review->request.reset();
  return ServerResponse::json(200, to_text(to_json(*review)));
}

}  // namespace keelson::program
