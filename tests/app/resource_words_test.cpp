#include "app/cli/resource_words.hpp"
#include "support/check.hpp"

namespace keelson::test {

TEST_CASE("words are paths where they exist or look it, and otherwise resources", "[status]") {
  const auto sorted = [](const std::vector<std::string>& words, bool selecting = false) {
    const auto read = app::sort_words(words, selecting, [](const std::string& path) {
      return path == "deploy" || path == "deploy/base" || path == "jobs";
    });
    if (!read) return std::string{"refused"};
    std::string text;
    for (const std::string& path : read->paths) text += "path " + path + ';';
    for (const auto& resource : read->resources) text += resource.type + ':' + resource.name + ';';
    return text;
  };
  CHECK(sorted({"deploy/web", "deploy/base"}) == "path deploy/base;deploy:web;");
  CHECK(sorted({"deploy/typo.yaml"}) == "path deploy/typo.yaml;");
  CHECK(sorted({"deploy", "jobs"}) == "path deploy;path jobs;");
  CHECK(sorted({"deploy", "typo.yaml"}) == "path deploy;path typo.yaml;");
  CHECK(sorted({"deploy", "web", "api"}) == "deploy:web;deploy:api;");
  CHECK(sorted({"cm", "settings.json"}) == "cm:settings.json;");
  CHECK(sorted({"deploy,sts"}, true) == "deploy:;sts:;");
  CHECK(sorted({"deploy/web"}, true) == "refused");
}

}  // namespace keelson::test
