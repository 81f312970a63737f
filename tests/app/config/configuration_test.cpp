#include "sample_loops.hpp"

namespace keelson::test::configuration {
using namespace std::chrono_literals;
using Names = std::vector<std::string>;

constexpr std::string_view every_type = R"(# Größe
[runtime]
threads = 3
namespaces = [
  "a",
  "b",
]
[loops.sample-widgets]
concurrency = 9
resync = "1h"
qps = 2.5
loud = true
account_id = "012345678901"
port = 8443
ratio = 2
lifetime = "1h30m"
ca_cert = "pki/ca.crt"
signers = ["x", "y,z"]
labels = {"example.com/team" = "data"}
policy = "lenient"
codes = ["4", "5"]
retry_qps = 0
)";

const SampleLoop& widgets(const app::Configuration& loaded) {
  REQUIRE(loaded.loops().size() == 1);
  return dynamic_cast<const SampleLoop&>(loaded.loops().front()->loop());
}

Names running(const app::Configuration& loaded) {
  Names names;
  for (const auto* loop : loaded.loops()) names.emplace_back(loop->name());
  return names;
}

TEST_CASE("a file gives each key its typed value", "[config]") {
  const ConfigFile file{every_type};
  const auto loaded = must(file.load());
  CHECK(loaded->runtime().threads == 3);
  CHECK(loaded->runtime().manager.namespaces == Names{"a", "b"});
  const SampleLoop& loop = widgets(*loaded);
  CHECK(loop.loud);
  CHECK(loop.account_id == "012345678901");
  CHECK(loop.port == 8443);
  CHECK(loop.ratio == 2);
  CHECK(loop.lifetime == 90min);
  CHECK(loop.ca_cert == file.folder / "pki/ca.crt");
  CHECK(loop.signers == Names{"x", "y,z"});
  CHECK(loop.labels == StringMap{{"example.com/team", "data"}});
  CHECK(loop.policy == SampleLoop::Policy::lenient);
  CHECK(loop.codes == std::vector<std::int64_t>{4, 5});
  const ControllerOptions options = loaded->loops().front()->options();
  CHECK(options.concurrency == 9);
  CHECK(options.resync == 1h);
  CHECK(options.rate.value().per_second == 2.5);
  CHECK(!options.retry_rate);
}

TEST_CASE("a key that is left out keeps the loop's own default", "[config]") {
  const auto loaded = must(ConfigFile{"[loops.sample-widgets]"}.load());
  const ControllerOptions options = loaded->loops().at(0)->options();
  CHECK(options.concurrency == 7);
  CHECK_FALSE(options.resync);
  CHECK_FALSE(options.rate);
  CHECK(widgets(*loaded).signers == Names{"default"});
  CHECK_FALSE(widgets(*loaded).lifetime);
}

TEST_CASE("a file reads the same however it was saved", "[config]") {
  const std::u16string text =
      u"# Größe\r\n[loops.sample-widgets]\r\naccount_id = \"é\"\r\nport = 1";
  std::string little = "\xFF\xFE";
  std::string big = "\xFE\xFF";
  for (const char16_t unit : text) {
    little += {static_cast<char>(unit), '\0'};
    big += {'\0', static_cast<char>(unit)};
  }
  const std::string crlf = "# Größe\r\n[loops.sample-widgets]\r\naccount_id = \"é\"\r\nport = 1";
  for (const std::string& bytes : {crlf, "\xEF\xBB\xBF" + crlf, little, big}) {
    const auto loaded = must(ConfigFile{bytes}.load());
    CHECK(widgets(*loaded).account_id == "é");
    CHECK(widgets(*loaded).port == 1);
  }
}

TEST_CASE("--set is read as its key's type, and wins over the file", "[config]") {
  const ConfigFile file{every_type};
  const auto set = [&](const std::string& assignment) {
    return must(file.load({"loops.sample-widgets." + assignment}));
  };
  CHECK(widgets(*set("account_id=000123")).account_id == "000123");
  CHECK(widgets(*set("account_id=true")).account_id == "true");
  CHECK(widgets(*set("account_id=a=b.c")).account_id == "a=b.c");
  CHECK(widgets(*set("account_id=\"\"")).account_id.empty());
  CHECK_FALSE(widgets(*set("loud=false")).loud);
  CHECK(widgets(*set("port = 80")).port == 80);
  CHECK(widgets(*set("ratio=0.25")).ratio == 0.25);
  CHECK(widgets(*set("lifetime=15m")).lifetime == 15min);
  CHECK(widgets(*set("ca_cert=here.crt")).ca_cert == "here.crt");
  CHECK(widgets(*set("labels=a=1,b=2")).labels == StringMap{{"a", "1"}, {"b", "2"}});
  CHECK(widgets(*set("signers=")).signers.empty());
  CHECK(widgets(*set("signers=[]")).signers.empty());
  CHECK(widgets(*set(R"(signers=["a,b"])")).signers == Names{"a,b"});
  for (const char* list : {"1,b", "1, b", "[1, b]", R"(["1", 'b'])", R"("1","b")"}) {
    CAPTURE(list);
    CHECK(widgets(*set(std::string{"signers="} + list)).signers == Names{"1", "b"});
  }
  CHECK(must(file.load({"runtime.threads=1", "runtime.threads=2"}))->runtime().threads == 2);
  CHECK(must(file.load({"http.listen=[::1]:80"}))->runtime().manager.listen == "[::1]:80");
}

TEST_CASE("a mistake in the file is named with its line", "[config]") {
  const std::vector<std::pair<std::string, std::string>> rows{
      {"[runtime]\nthreds = 1", ":2: unknown key runtime.threds; the nearest is runtime.threads"},
      {"[runtime]\nlisten = ''", ":2: unknown key runtime.listen; the nearest is http.listen"},
      {"threads = 1", ":1: unknown key threads; the nearest is runtime.threads"},
      {"\n[elections]", ":2: unknown table [elections]; the nearest is [election]"},
      {"[loops.sample-widget]", "the nearest is [loops.sample-widgets]"},
      {"[sample-widgets]", "the nearest is [loops.sample-widgets]"},
      {"[loops]\nsample-widgets = true", ":2: [loops.sample-widgets] is a table, not a key"},
      {"[runtime]\nzz = 1\naa = 2", ":2: unknown key runtime.zz"},
      {"[runtime]\nthreads = '4'", R"(:2: runtime.threads: expected a whole number, found "4")"},
      {"[runtime]\nthreads = 1.0", ":2: runtime.threads: expected a whole number, found 1.0"},
      {"[runtime]\nthreads = -1", ":2: runtime.threads: must be at least 0, found -1"},
      {"[runtime]\nthreads = 2024-01-01", ":2: runtime.threads: expected a whole number"},
      {"[runtime]\ngrace_period = 30", R"(expected a duration such as "30s", found 30)"},
      {"[runtime]\nnamespaces = 'a'", ":2: runtime.namespaces: expected a list"},
      {"[runtime]\nnamespaces = ['a', 2]", "item 2: expected a string in quotes, found 2"},
      {"[runtime]\nnamespaces = ['']", R"("" cannot name a namespace)"},
      {"[runtime]\nthreads = 1\nthreads = 2", ":3: "},
      {"[runtime]\n\nthreads = \"open", ":3: "},
      {"[http]\nlisten = '8080'", ":2: http.listen: expected HOST:PORT"},
      {"[http]\nlisten = ':99999'", ":2: http.listen: expected HOST:PORT"},
      {"[log]\nlevel = 'loud'", "expected one of debug, info, warning, error, off"},
      {"[election]\nshards = 65", ":2: election.shards: must be at most 64"},
      {"[election]\nname = 'a/b'", R"(:2: election.name: "a/b" cannot name a Lease)"},
      {"[election]\nlease_duration = '10s'", ":2: election.lease_duration: lease_duration (10s)"},
      {"[election]\nretry_period = '9s'", ":2: election.retry_period: renew_deadline (10s) must"},
      {"[loops.sample-widgets]\naccount_id = 12", "expected a string in quotes, found 12"},
      {"[loops.sample-widgets]\nconcurrency = 0", "must be at least 1, found 0"},
      {"[loops.sample-widgets]\nport = 65536", "must be at most 65535, found 65536"},
      {"[loops.sample-widgets]\nqps = nan", ":2: loops.sample-widgets.qps: expected a number"},
      {"[loops.sample-widgets]\nlifetime = '1m'", "must be at least 10m"},
      {"[loops.sample-widgets]\nbackoff_min = '1h'", "is longer than backoff_max"},
      {"[loops.sample-widgets]\ncodes = ['x']", R"(expected a whole number, found "x")"},
      {"[loops.sample-gadgets]\nburst = 0", ":2: loops.sample-gadgets.burst: must be at least 1"},
  };
  for (const auto& [text, complaint] : rows) {
    const ConfigFile file{text};
    const Error error = error_of(file.load({}, {"sample-widgets"}));
    CAPTURE(text, error);
    CHECK(error.code == Errc::bad_input);
    CHECK(error.text().starts_with(file.path.string() + ':'));
    CHECK(contains(error.text(), complaint));
  }
}

TEST_CASE("a mistake in --set is named as one", "[config]") {
  const ConfigFile file{"[loops.sample-widgets]"};
  CHECK(error_of(file.load({"runtime.threads=4x"})).text() ==
        R"(--set: runtime.threads: expected a whole number, found "4x")");
  CHECK(error_of(file.load({"loops.sample-widgets.concurency=1"})).text() ==
        "--set: unknown key loops.sample-widgets.concurency; the nearest is "
        "loops.sample-widgets.concurrency");
  CHECK(error_of(app::Setting::from_assignment("runtime.threads")).text() ==
        R"(expected KEY=VALUE, found "runtime.threads")");
}

TEST_CASE("the loops that run are those named, or else those with a table", "[config]") {
  const ConfigFile both{"[loops.sample-widgets]\n[loops.sample-gadgets]\naccount_id = '1'"};
  CHECK(running(*must(both.load())) == Names{"sample-gadgets", "sample-widgets"});
  CHECK(running(*must(both.load({}, {"sample-widgets", "sample-widgets"}))) ==
        Names{"sample-widgets"});
  CHECK(contains(error_of(both.load({}, {"widgets"})).text(), "the nearest is sample-widgets"));

  const ConfigFile none{""};
  CHECK(running(*must(none.load({"loops.sample-widgets.loud=true"}))) == Names{"sample-widgets"});
  CHECK(contains(error_of(none.load()).text(), "sample-gadgets, sample-widgets"));
}

TEST_CASE("a required key matters only to a loop that runs", "[config]") {
  const ConfigFile file{"[loops.sample-widgets]\n[loops.sample-gadgets]"};
  CHECK(error_of(file.load()).text() ==
        file.path.string() + ":2: loops.sample-gadgets.account_id: this key must be set");
  CHECK(running(*must(file.load({}, {"sample-widgets"}))) == Names{"sample-widgets"});
}

TEST_CASE("the loops of a run share one object of a type and name", "[config]") {
  app::SharedObjects shared;
  int made = 0;
  const auto make = [&] { return std::make_shared<int>(++made); };
  const auto fail = []() -> Result<std::shared_ptr<int>> { return app::bad_input("no"); };
  CHECK(shared.get<int>("a", fail).is(Errc::bad_input));
  CHECK(*must(shared.get<int>("a", make)) == 1);
  CHECK(*must(shared.get<int>("a", make)) == 1);
  CHECK(*must(shared.get<int>("b", make)) == 2);
  *shared.get<std::string>() = "kept";
  CHECK(*shared.get<std::string>() == "kept");
}

}  // namespace keelson::test::configuration
