#include "app/loops/google_keys.hpp"
#include "app/run/loop.hpp"
#include "loops/node_annotator/annotator.hpp"

namespace keelson::app {
namespace {

class NodeAnnotatorLoop final : public Loop {
 public:
  static constexpr About about{.name = loops::annotator::loop_name,
                               .summary = "Copies each GCE VM's id and labels to its Node"};

  [[nodiscard]] ControllerOptions defaults() const override {
    return {
        .concurrency = 5, .backoff = {.first = std::chrono::milliseconds{200}}, .sharded = true};
  }
  void declare(Keys& keys) override { compute_.declare(keys); }

  [[nodiscard]] Result<Controllers> install(const LoopSetup& setup) override {
    const auto clients = compute_.open(setup);
    if (!clients) return clients.error();
    return Controllers{loops::annotator::install(setup.manager, setup.options, clients->compute)};
  }

 private:
  ComputeKeys compute_;
};

const RegisterLoop<NodeAnnotatorLoop> node_annotator_loop;

}  // namespace
}  // namespace keelson::app
