#pragma once
#include <keelson/testkit/temp_dir.hpp>

#include "app/config/configuration.hpp"
#include "support/check.hpp"

namespace keelson::test {

/// A loop with a key of every type, which exists only in this test program.
class SampleLoop : public app::Loop {
 public:
  static constexpr About about{.name = "sample-widgets", .summary = "Has a key of every type"};
  enum class Policy : std::uint8_t { strict, lenient };

  bool loud = false;
  std::string account_id;
  std::uint16_t port = 443;
  double ratio = 0.5;
  std::optional<Duration> lifetime;
  std::filesystem::path ca_cert;
  std::vector<std::string> signers{"default"};
  StringMap labels;
  Policy policy = Policy::strict;
  std::vector<std::int64_t> codes;

  [[nodiscard]] ControllerOptions defaults() const override { return {.concurrency = 7}; }
  void declare(app::Keys& keys) override {
    keys.boolean("loud", loud);
    keys.text("account_id", account_id);
    keys.integer("port", port, 1, 65535);
    keys.number("ratio", ratio);
    keys.duration("lifetime", lifetime, std::chrono::minutes{10});
    keys.path("ca_cert", ca_cert);
    keys.list("signers", signers);
    keys.map("labels", labels);
    keys.choice("policy", policy, {{"strict", Policy::strict}, {"lenient", Policy::lenient}});
    keys.parsed_list("codes", codes, app::parse_integer);
  }
  Result<app::Controllers> install(const app::LoopSetup& /*setup*/) override {
    return app::Controllers{};
  }
};
inline const app::RegisterLoop<SampleLoop> sample_loop;

class DemandingLoop : public SampleLoop {
 public:
  static constexpr About about{.name = "sample-gadgets", .summary = "Needs a key"};
  void declare(app::Keys& keys) override { keys.text("account_id", account_id).required(); }
};
inline const app::RegisterLoop<DemandingLoop> demanding_loop;

/// A configuration file in a folder of its own.
struct ConfigFile {
  testkit::TempDir folder;
  std::filesystem::path path;

  explicit ConfigFile(std::string_view text) : path(folder.write("k.toml", text)) {}

  [[nodiscard]] Result<std::unique_ptr<app::Configuration>> load(
      const std::vector<std::string>& assignments = {},
      std::vector<std::string> controllers = {}) const {
    app::ConfigRequest request{.file = path, .controllers = std::move(controllers)};
    for (const auto& each : assignments) {
      request.overrides.push_back(must(app::Setting::from_assignment(each)));
    }
    return app::Configuration::load(request);
  }
};

}  // namespace keelson::test
