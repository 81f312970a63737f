#include "testkit/simulated/stored.hpp"

#include <fmt/format.h>

namespace keelson::testkit::simulated {

Form::Form(const Kind& kind)
    : opening_(fmt::format(R"({{"kind":"{}","apiVersion":"{}",)", kind.name, kind.api_version())) {}

Form Form::metadata_only() {
  Form form{Kind{"meta.k8s.io/v1", "PartialObjectMetadata"}};
  form.whole_ = false;
  return form;
}

void Form::append(std::string& out, const Stored& object) const {
  out.append(opening_).append(R"("metadata":)");
  out.append(object.metadata, 0, object.metadata.size() - 1);
  out.append(R"(,"resourceVersion":")").append(std::to_string(object.version)).append(1, '"');
  if (object.managed_fields) out.append(R"(,"managedFields":)").append(*object.managed_fields);
  out += '}';
  if (whole_ && object.body) out.append(1, ',').append(*object.body, 1, object.body->size() - 2);
  if (whole_ && object.status) out.append(R"(,"status":)").append(*object.status);
  out += '}';
}

std::string Form::text(const Stored& object) const {
  std::string out;
  append(out, object);
  return out;
}

Json whole_json(const Stored& object) { return parse_json(Form{}.text(object)).value(); }

Json metadata_json(const Stored& object) {
  Json json;
  Json& metadata = json.emplace_object()["metadata"] = parse_json(object.metadata).value();
  metadata.as_object()["resourceVersion"] = std::to_string(object.version);
  return json;
}

}  // namespace keelson::testkit::simulated
