#include "app/run/loop.hpp"
#include "loops/authenticator/account.hpp"
#include "loops/authenticator/loop.hpp"

#include <cstdlib>

namespace keelson::app {
namespace {

class AuthenticatorLoop final : public Loop {
 public:
  static constexpr About about{.name = "authenticator",
                               .summary = "Runs aws-iam-authenticator for each KIT ControlPlane"};

  [[nodiscard]] ControllerOptions defaults() const override {
    return {.concurrency = 4,
            .backoff = {std::chrono::milliseconds{100}, std::chrono::seconds{10}},
            .sharded = true};
  }

  void declare(Keys& keys) override {
    keys.parsed("account_id", settings_.account_id, account_id);
    keys.parsed("image", settings_.images.server, parse_image);
    keys.parsed("init_image", settings_.images.init, parse_image);
  }

  Result<Controllers> install(const LoopSetup& setup) override {
    settings_.metadata_endpoint = loops::authenticator::metadata_endpoint(
        variable("AWS_EC2_METADATA_DISABLED"), variable("AWS_EC2_METADATA_SERVICE_ENDPOINT"));
    return Controllers{loops::authenticator::add_loop(setup.manager, settings_, setup.options)};
  }

 private:
  static Result<std::string> account_id(const std::string& given) {
    if (loops::authenticator::is_account_id(given)) return given;
    return bad_input("expected the 12 digits of an AWS account id");
  }

  static std::string_view variable(const char* name) {
    const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): no thread runs yet.
    return value == nullptr ? "" : value;
  }

  loops::authenticator::Settings settings_;
};
const RegisterLoop<AuthenticatorLoop> authenticator_loop;

}  // namespace
}  // namespace keelson::app
