#include "model/entry/framing.hpp"
#include "support/check.hpp"
#include "support/random_json.hpp"

namespace keelson::test {
namespace {

using detail::LineFramer;
using detail::ListFramer;

/// Feeds `body` in pieces of random length, each a copy that dies as a read buffer's would.
template <class Framer>
std::vector<std::string> frames_of(Framer& framer, std::string_view body, std::mt19937& random,
                                   std::size_t longest) {
  std::vector<std::string> frames;
  while (!body.empty()) {
    std::string chunk{body.substr(0, 1 + (random() % longest))};
    body.remove_prefix(chunk.size());
    framer.feed(chunk);
    while (const auto frame = framer.next())
      frames.push_back((frame->oversized ? "!" : "") + std::string{frame->text});
    chunk.assign(chunk.size(), '#');
  }
  return frames;
}

TEST_CASE("a stream split at arbitrary bytes gives the same documents", "[framing]") {
  for (unsigned seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    std::mt19937 random{seed};
    std::vector<std::string> documents;
    std::string lines;
    std::string items;
    for (auto left = random() % 6; left > 0; --left) {
      documents.push_back(to_text(JsonObject{{"items", awkward_json(random)}, {"text", "é😀"}}));
      lines += documents.back() + '\n';
      items += (items.empty() ? "" : " ,\n") + documents.back();
    }
    const std::string metadata =
        R"("metadata":{"resourceVersion":"7","continue":"\"items\":[","items":[{}]})";
    const std::string list = seed % 2 == 0 ? "{" + metadata + R"(,"items" : [)" + items + "]}\n"
                                           : R"({"items":[)" + items + "]," + metadata + "}";
    const std::size_t longest = 1 + (seed % 40);
    LineFramer watch;
    REQUIRE(frames_of(watch, lines, random, longest) == documents);
    ListFramer page;
    REQUIRE(frames_of(page, list, random, longest) == documents);
    REQUIRE(must(page.finish()).resource_version == "7");
    REQUIRE(must(page.finish()).continue_token == R"("items":[)");
  }
}

TEST_CASE("a document past the limit is cut and marked, and the next one is whole", "[framing]") {
  std::mt19937 random{1};
  const std::vector<std::string> wanted{R"(!{"a":"12)", R"({"b":12})"};
  for (const std::size_t longest : {1U, 5U, 1000U}) {
    LineFramer watch{8};
    CHECK(frames_of(watch, "{\"a\":\"123456\"}\n\n{\"b\":12}\n{\"cut", random, longest) == wanted);
    ListFramer page{8};
    CHECK(frames_of(page, R"({"items":[{"a":"123456"},{"b":12}]})", random, longest) == wanted);
  }
}

TEST_CASE("only a whole list counts as a list", "[framing]") {
  const auto finish = [](std::string_view body) {
    std::mt19937 random{1};
    ListFramer page;
    frames_of(page, body, random, 4);
    return page.finish();
  };
  CHECK(finish(R"({"items":null,"metadata":{}})").has_value());
  for (const char* body : {"", "<html>", R"({"kind":"Status"})", R"({"items":[{"a":1})",
                           R"({"items":[{"a":1}])", R"({"items":[1]})", R"({"items":[é]})"}) {
    CAPTURE(body);
    CHECK(finish(body).is(Errc::malformed));
  }
}

}  // namespace
}  // namespace keelson::test
