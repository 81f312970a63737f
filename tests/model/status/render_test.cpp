#include "model/status/render.hpp"
#include "model/status/objects.hpp"

#include <algorithm>
#include <sstream>

namespace keelson::test {
namespace {

using std::chrono::seconds;

StatusReport two_rows() {
  return {.status = ObjectStatus::in_progress,
          .resources = {{{"v1", "Namespace"}, {"", "shop"}, {ObjectStatus::current, "", "Exists"}},
                        {{"apps/v1", "Deployment"},
                         {"shop", "web"},
                         {ObjectStatus::in_progress, "LessReady", "Ready: 1/3"}}}};
}

}  // namespace

TEST_CASE("a report is a table or JSON", "[status]") {
  CHECK(judging::render_table(two_rows(), false) ==
        "KIND             NAMESPACE  NAME  STATUS      MESSAGE\n"
        "Namespace        -          shop  Current     Exists\n"
        "Deployment.apps  shop       web   InProgress  Ready: 1/3\n");
  CHECK(contains(judging::render_table(two_rows(), true), "\x1b[32mCurrent"));
  CHECK(json(judging::render_json(two_rows())) == json(R"({"status":"InProgress","resources":[
      {"group":"","kind":"Namespace","namespace":"","name":"shop","status":"Current",
       "reason":"","message":"Exists"},
      {"group":"apps","kind":"Deployment","namespace":"shop","name":"web","status":"InProgress",
       "reason":"LessReady","message":"Ready: 1/3"}]})"));
}

TEST_CASE("the cluster's text cannot steer a terminal", "[status]") {
  const std::string evil = "é\x1b[2J\r\n\u009b\u202e\x7f";
  const StatusReport report{
      .resources = {{{evil + "/v1", evil}, {evil, evil}, {ObjectStatus::failed, evil, evil}}},
      .problem = Error{Errc::failed, evil}};
  for (const std::string& text :
       {judging::render_table(report, false), judging::render_json(report),
        judging::render_frame(report, WaitGoal::current, {}, {}, {.columns = 500}),
        judging::ChangeLog{}.lines_for(report, {})}) {
    for (const char* steering : {"\x1b", "\r", "\u009b", "\u202e", "\x7f"}) {
      CHECK_FALSE(contains(text, steering));
    }
    CHECK(contains(text, "é"));
  }
  CHECK(string_at(json(judging::render_json(report)), "/resources/0/message") == evil);
}

TEST_CASE("a live frame fits the screen and shows what is unfinished", "[status]") {
  StatusReport report = two_rows();
  report.resources.back().key.name = std::string(200, 'w');
  report.resources.insert(report.resources.begin(), 98, ResourceStatus{report.resources.front()});
  const std::string frame = judging::render_frame(report, WaitGoal::current, seconds{5},
                                                  seconds{60}, {.columns = 60, .lines = 10});
  CHECK(frame.starts_with("[###################.] 99/100 Current  5s of 1m"));
  CHECK(contains(frame, "InProgress"));
  CHECK(frame.ends_with("and 94 more\n"));
  CHECK(std::ranges::count(frame, '\n') == 9);
  std::istringstream lines{frame};
  for (std::string line; std::getline(lines, line);) CHECK(line.size() <= 60);
}

TEST_CASE("a narrow frame shows the cause of a stall", "[status]") {
  for (const std::string word : {"ImagePullBackOff", "CreateContainerConfigError"}) {
    StatusReport report = two_rows();
    ResourceStatus& row = report.resources.back();
    row.key = {"a-long-namespace", "checkout-api-server"};
    row.verdict.cause = word + ": no such thing";
    row.verdict.message += "; Pod checkout-api-server-6d4cf-x2x7p: " + row.verdict.cause;
    const std::string frame = judging::render_frame(report, WaitGoal::current, {}, {}, {});
    CHECK(contains(frame, word));
    std::istringstream lines{frame};
    for (std::string line; std::getline(lines, line);) CHECK(line.size() <= 80);
    CHECK(contains(judging::render_table(report, false), row.verdict.message));
  }
}

TEST_CASE("a summary tells only of new reasons, and tallies", "[status]") {
  judging::ChangeLog log{judging::Progress::summary};
  StatusReport report = two_rows();
  CHECK(log.lines_for(report, {}) ==
        "    0s  Deployment.apps shop/web: InProgress (LessReady): Ready: 1/3\n");
  report.resources.back().verdict.message = "Ready: 2/3";
  CHECK(log.lines_for(report, seconds{29}).empty());
  CHECK(log.lines_for(report, seconds{30}) == "   30s  1/2 Current\n");
  report.resources.back().verdict = {.status = ObjectStatus::current};
  CHECK(log.lines_for(report, seconds{31}) == "   31s  Deployment.apps shop/web: Current\n");
}

TEST_CASE("a log gets a line for each change", "[status]") {
  judging::ChangeLog log;
  StatusReport report = two_rows();
  CHECK(std::ranges::count(log.lines_for(report, {}), '\n') == 2);
  CHECK(log.lines_for(report, seconds{1}).empty());
  report.resources.back().verdict.message = "Ready: 2/3";
  CHECK(log.lines_for(report, seconds{2}) ==
        "    2s  Deployment.apps shop/web: InProgress (LessReady): Ready: 2/3\n");
}

}  // namespace keelson::test
