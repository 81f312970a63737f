#include <keelson/kinds/apps.hpp>
#include "model/entry/entry_builder.hpp"
#include "model/entry/wire_format.hpp"
#include "model/protobuf/to_json.hpp"
#include "model/protobuf/validate.hpp"
#include "support/check.hpp"
#include "support/paths.hpp"

#include <fstream>
#include <random>

namespace keelson::test {
namespace {

using namespace std::string_literals;
using detail::bytes_field;

const Kind pod_kind{"v1", "Pod"};
const std::string protobuf_type{detail::protobuf_media_type};

std::string pb(std::uint64_t number, std::string_view bytes) {
  std::string out;
  detail::put_bytes(out, number, bytes);
  return out;
}

std::string pb_int(std::uint64_t number, std::int64_t value) {
  std::string out;
  detail::put_integer(out, number, value);
  return out;
}

std::string enveloped(std::string_view kind, std::string_view object) {
  return "k8s\0"s + pb(1, pb(1, "v1") + pb(2, kind)) + pb(2, object) + pb(3, "") + pb(4, "");
}

std::string framed(std::string_view type, std::string_view object) {
  const std::string event = pb(1, type) + pb(2, pb(1, object));
  return "\0\0"s + static_cast<char>(event.size() >> 8U) + static_cast<char>(event.size()) + event;
}

std::string bytes_of(const std::filesystem::path& path) {
  std::ifstream file{path, std::ios::binary};
  return {std::istreambuf_iterator{file}, {}};
}

/// Its JSON, or why it is refused.
std::string transcoded(const Kind& kind, std::string_view bytes) {
  const detail::ApiMessage& message = *detail::message_of(kind);
  if (auto valid = validate_protobuf(message, bytes); !valid) return valid.error().message;
  std::string text;
  append_json_object(text, message, bytes);
  return text;
}

void add_pointers(const Json& json, const std::string& at, std::vector<std::string>& pointers) {
  pointers.push_back(at);
  if (const JsonObject* members = json.if_object()) {
    for (const auto& [name, value] : *members)
      add_pointers(value, at + '/' + escape_pointer(name), pointers);
    pointers.push_back(at + "/absent");
  } else if (json.is_array() && !json.get_array().empty()) {
    add_pointers(json.at(0), at + "/0", pointers);
  }
}

struct Pair {
  Kind kind;
  std::string object;
  std::string text;
};

std::vector<Pair> upstream_pairs() {
  std::vector<Pair> pairs;
  const auto folder = upstream_data("wire/pairs");
  if (!folder) return pairs;
  for (std::filesystem::path path : std::filesystem::directory_iterator{*folder}) {
    if (path.extension() != ".pb") continue;
    const std::string object{bytes_field(bytes_of(path).substr(4), 2)};
    Json wanted = json(bytes_of(path.replace_extension(".json")));
    const Kind kind = Object{wanted}.kind();
    if (detail::message_of(kind) == nullptr) continue;
    std::string text = to_text(wanted);
    // A server adds this, and the pairs were made without one.
    const std::string claims = R"("volumeClaimTemplates":[{)";
    if (const auto at = text.find(claims); at != std::string::npos)
      text.insert(at + claims.size(), R"("kind":"PersistentVolumeClaim","apiVersion":"v1",)");
    pairs.push_back({kind, object, text});
  }
  REQUIRE(pairs.size() > 80);
  return pairs;
}

TEST_CASE("upstream's protobuf gives upstream's JSON, byte for byte", "[protobuf]") {
  for (const auto& [kind, object, text] : upstream_pairs()) {
    INFO(kind.text() << ' ' << kind.version);
    const detail::ApiMessage& message = *detail::message_of(kind);
    must(validate_protobuf(message, object));
    CHECK(detail::with_type({.text = object, .message = &message}, kind, false) == text);
  }
}

template <class T>
void check_same_struct(const Entry& from_protobuf, const Entry& from_json) {
  const auto outcome = [](const Entry& entry) {
    const auto value = entry.as<T>();
    return value ? to_text(to_json(*value)) : value.error().text();
  };
  CHECK(outcome(from_protobuf) == outcome(from_json));
}

/// Reads members as other types than the kind's own.
struct Loose {
  std::string kind;
  Json spec;
  std::map<std::string, Json> status;
  StringMap data;
};
BOOST_DESCRIBE_STRUCT(Loose, (), (kind, spec, status, data))

TEST_CASE("an entry is the same from either encoding", "[protobuf]") {
  for (const auto& [kind, object, text] : upstream_pairs()) {
    INFO(kind.text() << ' ' << kind.version);
    std::vector<std::string> pointers;
    add_pointers(json(text), "", pointers);
    pointers.erase(pointers.begin());
    detail::EntryBuilder builder{{.kind = kind, .pointers = pointers}};
    builder.scan_object({text});
    const Ref<Entry> wanted = builder.make();
    builder.scan_object({.text = object, .message = detail::message_of(kind)});
    const Ref<Entry> entry = builder.make();

    const auto routing = [](const Entry& one) {
      const OwnerView owner = one.owners().at(0);
      return std::tuple{one.key(),      one.uid(),    one.resource_version(), one.generation(),
                        one.deleting(), one.labels(), owner.api_version,      owner.kind,
                        owner.name,     owner.uid,    owner.controller};
    };
    CHECK((routing(*entry) == routing(*wanted)));
    CHECK(must(entry->json()) == must(wanted->json()));
    std::erase_if(pointers, [&](const auto& at) { return entry->field(at) == wanted->field(at); });
    CHECK(pointers.empty());
    check_same_struct<Pod>(*entry, *wanted);
    check_same_struct<Deployment>(*entry, *wanted);
    check_same_struct<Secret>(*entry, *wanted);
    check_same_struct<Node>(*entry, *wanted);
    check_same_struct<PartialObject>(*entry, *wanted);
    check_same_struct<Loose>(*entry, *wanted);
  }
}

TEST_CASE("zeros, absent fields and odd text are written as the server writes them", "[protobuf]") {
  const Kind revision{"apps/v1", "ControllerRevision"};
  const Kind secret{"v1", "Secret"};
  const std::vector<std::tuple<Kind, std::string, std::string>> rows{
      {pod_kind, pb(1, pb(1, "") + pb(8, "")) + pb(2, pb_int(4, 0) + pb_int(11, 0)),
       R"({"metadata":{},"spec":{"containers":null,"terminationGracePeriodSeconds":0}})"},
      {pod_kind, pb(3, pb(2, pb(1, "") + pb(3, "") + pb(4, pb_int(1, 0) + pb_int(2, 0)))),
       R"({"status":{"conditions":[{"type":"","lastProbeTime":null,)"
       R"("lastTransitionTime":"1970-01-01T00:00:00Z"}]}})"},
      {pod_kind, pb(2, pb(2, pb(3, "")) + pb_int(25, -1)),
       R"({"spec":{"containers":[{"command":[""]}],"priority":-1}})"},
      {pod_kind, pb(1, pb(1, "<é>&\"\\\n\x01\x7f\xff\xe2\x80\xa8\xe2\x80")),
       R"({"metadata":{"name":"\u003cé\u003e\u0026\"\\\n\u0001)"
       "\x7f"
       R"(\ufffd\u2028\ufffd\ufffd"}})"},
      {secret,
       pb(2, pb(1, "a") + pb(2, "")) + pb(2, pb(1, "b")) + pb(2, pb(1, "c") + pb(2, "\xff")),
       R"({"data":{"a":"","b":null,"c":"/w=="}})"},
      {revision, pb(2, pb(1, "{ \"b\": \"< \\\" x\",\n \"a\": 1.50 }")) + pb_int(3, 0),
       R"({"data":{"b":"\u003c \" x","a":1.50},"revision":0})"},
      {{"coordination.k8s.io/v1", "Lease"},
       pb(2, pb(3, pb_int(1, -1) + pb_int(2, 120'000))),
       R"({"spec":{"acquireTime":"1969-12-31T23:59:59.000120Z"}})"}};
  for (const auto& [kind, bytes, text] : rows) CHECK(transcoded(kind, bytes) == text);
}

TEST_CASE("protobuf that could lose something, or is not valid, is refused by place",
          "[protobuf]") {
  const std::string unknown = "is not in this version of keelson";
  const std::string disorder = "is repeated or out of order";
  const std::string wrong = "has a value that it cannot have";
  const std::string junk = "is followed by bytes that are no field";
  const auto label = [](const char* key) { return pb(11, pb(1, key) + pb(2, "")); };
  const std::vector<std::pair<std::string, std::string>> rows{
      {pb(2, pb_int(200, 0)), "field 200 of core.v1.PodSpec " + unknown},
      {pb(2, pb(2, pb(8, pb(99, "")))), "field 99 of core.v1.ResourceRequirements " + unknown},
      {pb(2, "") + pb(1, ""), "field 1 of core.v1.Pod " + disorder},
      {pb(1, pb(1, "a") + pb(1, "b")), "field 1 of meta.v1.ObjectMeta " + disorder},
      {pb(1, label("a") + label("a")), "field 11 of meta.v1.ObjectMeta " + wrong},
      {pb(1, pb_int(1, 5)), "field 1 of meta.v1.ObjectMeta " + wrong},
      {pb(1, pb(8, pb_int(1, 253'402'300'800))), "field 8 of meta.v1.ObjectMeta " + wrong},
      {pb(1, pb(8, pb_int(3, 1))), "field 8 of meta.v1.ObjectMeta " + wrong},
      {pb(2, pb(14, pb(4, "\x01\x02"))), "field 4 of core.v1.PodSecurityContext " + wrong},
      {pb(1, "") + "\x12\x05"s, "field 1 of core.v1.Pod " + junk},
      {pb(1, "") + "\x13"s, "field 1 of core.v1.Pod " + junk},
      {pb(1, "") + "\x00\x00"s, "field 1 of core.v1.Pod " + junk},
      {pb(1, "") + "\x12" + std::string(10, '\xff') + '\x01', "field 1 of core.v1.Pod " + junk}};
  for (const auto& [bytes, why] : rows) CHECK(transcoded(pod_kind, bytes) == why);
  for (const char* text : {R"({"a":1},"b":{)", "\xd9\xd9\xf7", "1 2", " "}) {
    CHECK(transcoded({"apps/v1", "ControllerRevision"}, pb(2, pb(1, text))) ==
          "field 2 of apps.v1.ControllerRevision " + wrong);
  }
}

TEST_CASE("an entry in protobuf keeps only this process's own records of applies", "[protobuf]") {
  const auto record = [](const char* manager, const char* operation) {
    return pb(17, pb(1, manager) + pb(2, operation) + pb(7, pb(1, R"({"f:a":{}})")));
  };
  const std::string object =
      pb(1, pb(1, "a") + record("them", "Apply") + record("us", "Update") + record("us", "Apply"));
  detail::EntryBuilder builder{{.kind = pod_kind, .field_managers = {"us"}}};
  builder.scan_object({.text = object, .message = detail::message_of(pod_kind)});
  const Ref<Entry> entry = builder.make();
  CHECK(entry->applied_fields() ==
        R"([{"manager":"us","operation":"Apply","fieldsV1":{"f:a":{}}}])");
  CHECK(must(entry->json()) == R"({"kind":"Pod","apiVersion":"v1","metadata":{"name":"a"}})");
}

/// Each frame's name or JSON, and then any fault, with the body cut at random.
std::vector<std::string> frames_in(detail::Framer& framer, std::string_view body, unsigned seed) {
  std::mt19937 random{seed};
  std::vector<std::string> seen;
  while (!body.empty() && !framer.fault) {
    const std::string chunk{body.substr(0, 1 + (random() % (seed + 1)))};
    body.remove_prefix(chunk.size());
    framer.feed(chunk);
    while (const auto frame = framer.next())
      seen.emplace_back(frame->message != nullptr ? bytes_field(bytes_field(frame->text, 1), 1)
                                                  : frame->text);
  }
  if (framer.fault) seen.push_back(framer.fault->message);
  return seen;
}

TEST_CASE("lists and watches are cut into objects wherever the reads fall", "[protobuf]") {
  using Seen = std::vector<std::string>;
  const detail::WireFormat format{pod_kind, false, true};
  const auto pod = [](const char* name) { return pb(1, pb(1, name) + pb(6, "7")); };
  const std::string list = enveloped("PodList", pb(1, pb(2, "9") + pb(3, "more") + pb_int(50, 1)) +
                                                    pb(2, pod("a")) + pb(2, pod("b")));
  const std::string watch = framed("ADDED", enveloped("Pod", pod("a"))) +
                            framed("NEWFANGLED", enveloped("Pod", pod("b"))) +
                            framed("BOOKMARK", enveloped("Pod", pod(""))) +
                            framed("ERROR", enveloped("Status", pb_int(6, 410) + pb(50, "")));
  for (unsigned seed = 0; seed < 60; ++seed) {
    const auto pages = must(format.page_framer(protobuf_type));
    CHECK(frames_in(*pages, list, seed) == Seen{"a", "b"});
    CHECK(must(pages->finish()).resource_version == "9");
    CHECK(must(pages->finish()).continue_token == "more");
    CHECK(frames_in(*must(format.event_framer(protobuf_type + ";stream=watch")), watch, seed) ==
          Seen{"a", R"({"type":"BOOKMARK","object":{"metadata":{"resourceVersion":"7"}}})",
               R"({"type":"ERROR","object":{"kind":"Status","apiVersion":"v1","code":410}})"});
  }
  // Only the envelope's last two fields may be missing.
  for (std::size_t length = 0; length + 4 < list.size(); ++length) {
    const auto pages = must(format.page_framer(protobuf_type));
    frames_in(*pages, list.substr(0, length), 7);
    CHECK(pages->finish().is(Errc::disconnected));
  }

  const auto list_fault = [&](const std::string& body) {
    return frames_in(*must(format.page_framer(protobuf_type)), body, 7).at(0);
  };
  CHECK(list_fault(R"({"items":[]})") == "a list lacks its envelope");
  CHECK(list_fault(enveloped("NodeList", "")) == R"(expected PodList, found "NodeList" of "v1")");
  CHECK(contains(list_fault(enveloped("PodList", "\x12\xff\xff\xff\xff\x0f")), "larger than"));
  CHECK(list_fault(enveloped("PodList", "\x12\x02")) == "an item runs past the end of its list");
  const auto watch_fault = [&](const std::string& body) {
    return frames_in(*must(format.event_framer(protobuf_type)), body, 7).at(0);
  };
  CHECK(contains(watch_fault("\xff\xff\xff\xff"), "larger than"));
  CHECK(watch_fault(framed("ADDED", pod("a"))) == "an object lacks its envelope");
  CHECK(contains(watch_fault(framed("ADDED", enveloped("Node", ""))), "expected Pod,"));
}

TEST_CASE("protobuf is offered only where it can be read, and JSON always", "[protobuf]") {
  const Kind custom{"example.com/v1", "Pod"};
  const auto accept = [](const Kind& kind, bool partial, bool allowed) {
    return detail::WireFormat{kind, partial, allowed}.accept(detail::Body::list);
  };
  const std::string as = ";as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,";
  CHECK(accept(pod_kind, false, true) == protobuf_type + ",application/json");
  CHECK(accept(pod_kind, false, false) == "application/json");
  CHECK(accept(custom, false, true) == "application/json");
  CHECK(accept(custom, true, true) ==
        protobuf_type + as + "application/json" + as + "application/json");
  CHECK(detail::WireFormat{custom, false, true}.event_framer(protobuf_type).is(Errc::malformed));
}

}  // namespace
}  // namespace keelson::test
