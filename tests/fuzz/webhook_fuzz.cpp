// An admission review, and the answer of a hook that turns its object into its old object.
#include <keelson/text.hpp>
#include "actors/webhook/review.hpp"
#include "fuzz/target.hpp"

namespace keelson::fuzz {
namespace {

/// As much of RFC 6902 as a diff uses.
void apply_operation(Json& root, const Json& operation) {
  const std::string_view name = string_at(operation, "/op");
  const std::string_view path = string_at(operation, "/path");
  const auto place = [&](std::string_view pointer) -> Json& {
    boost::system::error_code missing;
    Json* const found = root.find_pointer(pointer, missing);
    expect(found != nullptr, "an operation's place exists");
    return *found;
  };
  if (name == "replace") return void(place(path) = operation.at("value"));

  const std::size_t slash = path.rfind('/');
  const std::string_view last = path.substr(slash + 1);
  Json& parent = place(path.substr(0, slash));
  if (JsonArray* items = parent.if_array()) {
    const std::size_t index = std::stoul(std::string{last});
    expect(index < items->size() + (name == "add" ? 1 : 0), "an index is inside its list");
    if (name == "add") return void(items->insert(items->begin() + index, operation.at("value")));
    return void(items->erase(items->begin() + index));
  }
  std::string key;
  for (std::size_t at = 0; at < last.size(); ++at) {
    key += last[at] == '~' ? "~/"[last.at(++at) == '1' ? 1 : 0] : last[at];
  }
  if (name == "add") return void(parent.as_object()[key] = operation.at("value"));
  expect(parent.as_object().erase(key) == 1, "what is removed was there");
}

void check_patch(const Json& before, const Json& after) {
  Json patched = before;
  for (const Json& operation : diff_operations(before, after)) apply_operation(patched, operation);
  expect(same_value(patched, after), "the patch makes the hook's change");
}

/// What a mutating hook on a struct does.
void check_partial_edit(const Json& object) {
  auto view = from_json<PartialObject>(object);
  if (!view) return;
  const Json before = to_json(*view);
  Json whole = object;
  carry_edit(whole, before, before);
  expect(whole == object, "a hook that edits nothing changes nothing");
  view->metadata.labels["team"] = "fuzz";
  view->metadata.finalizers.emplace_back("example.com/last");
  carry_edit(whole, before, to_json(*view));
  const auto edited = from_json<PartialObject>(whole);
  expect(edited && edited->metadata == view->metadata, "a hook's edit reaches the object");
  check_patch(object, whole);
}

void check_review(std::string_view input) {
  const auto review = webhook::parse_review(input);
  if (!review) return expect_refusal(review.error(), Errc::malformed);
  check_patch(review->object, review->old_object);
  check_partial_edit(review->object);

  const std::string& words = review->request.key.name;
  for (const auto& verdict : {AdmissionVerdict::allow(), AdmissionVerdict::deny(words)}) {
    const auto answer = parse_json(webhook::answer_review(
        *review, verdict.warn(words), diff_operations(review->object, review->old_object)));
    expect(answer && string_at(*answer, "/response/uid") == review->request.uid &&
               answer->at("response").at("allowed") == verdict.allowed,
           "the answer is JSON with the request's uid and the verdict");
    const auto patch = decode_base64(string_at(*answer, "/response/patch"));
    expect(patch && (patch->empty() || (verdict.allowed && parse_json(*patch))),
           "a patch is JSON, and comes only with consent");
  }
}

const Registration webhook_target{"webhook", check_review};

}  // namespace
}  // namespace keelson::fuzz
