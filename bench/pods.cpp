#include "bench/pods.hpp"

#include <fmt/format.h>
#include <keelson/time.hpp>

#include <array>
#include <map>
#include <random>

namespace keelson::bench {
namespace {

using Blanks = std::map<std::string_view, std::string>;

/// The alphabet of Kubernetes' generated names.
constexpr std::string_view name_letters = "bcdfghjklmnpqrstvwxz2456789";

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : random_(seed) {}

  std::size_t below(std::size_t limit) { return random_() % limit; }

  std::string letters(std::size_t count, std::string_view alphabet = name_letters) {
    std::string text(count, ' ');
    for (char& letter : text) letter = alphabet[below(alphabet.size())];
    return text;
  }
  std::string hex(std::size_t count) { return letters(count, "0123456789abcdef"); }

  std::string uid() {
    std::string text = hex(32);
    for (const std::size_t dash : {8U, 13U, 18U, 23U}) text.insert(dash, 1, '-');
    return text;
  }

  std::string word() {
    static constexpr auto words = std::to_array<std::string_view>(
        {"accounts", "audit",   "basket",  "billing",   "catalog", "checkout", "delivery", "export",
         "fraud",    "gateway", "images",  "inventory", "ledger",  "mailer",   "media",    "orders",
         "payments", "pricing", "profile", "ranking",   "reports", "search",   "sessions", "tax"});
    return std::string{words.at(below(words.size()))};
  }

 private:
  std::mt19937_64 random_;
};

std::string more_environment(Dice& dice) {
  std::string entries;
  for (std::size_t left = dice.below(5); left > 0; --left) {
    const std::string name = dice.word();
    const std::string value = dice.letters(8 + dice.below(24));
    entries += fmt::format(R"(,{{"name":"{}_{}","value":"{}"}})", name, left, value);
  }
  return entries;
}

Blanks workload_blanks(std::size_t workload) {
  Dice dice{~workload};
  Blanks blanks{{"team", dice.word()},
                {"app", dice.word()},
                {"upstream", dice.word()},
                {"template_hash", dice.letters(10)},
                {"owner_uid", dice.uid()},
                {"config_digest", dice.hex(64)},
                {"image_digest", dice.hex(64)},
                {"cpu", fmt::format("{}m", 50 * (1 + dice.below(19)))},
                {"memory", fmt::format("{}Mi", 64 * (1 + dice.below(15)))},
                {"more_env", more_environment(dice)}};
  blanks["app"] += fmt::format("-{}-{}", dice.word(), workload);
  const std::size_t release = dice.below(4000);
  blanks["release"] = fmt::format("{}.{}.{}", 1 + release / 1000, release / 10 % 100, release % 10);
  return blanks;
}

/// Five letters that look random and differ for each of the first 27^5 replicas.
std::string replica_suffix(std::size_t replica) {
  std::size_t digits = (replica + 1) * 7'368'787;
  std::string suffix(5, ' ');
  for (char& letter : suffix) {
    letter = name_letters[digits % name_letters.size()];
    digits /= name_letters.size();
  }
  return suffix;
}

void add_pod_blanks(Blanks& blanks, std::size_t index, std::size_t workloads) {
  using std::chrono::seconds;
  Dice dice{index};
  blanks["index"] = std::to_string(index);
  blanks["name"] = fmt::format("{}-{}-{}", blanks["app"], blanks["template_hash"],
                               replica_suffix(index / workloads + index % workloads * 1009));
  blanks["uid"] = dice.uid();
  blanks["volume"] = dice.letters(5);
  blanks["app_container"] = dice.hex(64);
  blanks["proxy_container"] = dice.hex(64);

  const std::size_t node = dice.below(5000);
  blanks["node"] = fmt::format("ip-10-42-{}-{}", node / 250, 1 + node % 250);
  blanks["host_ip"] = fmt::format("10.42.{}.{}", node / 250, 1 + node % 250);
  blanks["pod_ip"] =
      fmt::format("10.{}.{}.{}", 128 + index / 65536 % 128, index / 256 % 256, index % 256);

  WallTime time = std::chrono::sys_days{std::chrono::year{2026} / 1 / 1};
  time += seconds{dice.below(std::size_t{30} * 86400)};
  for (const std::string_view stage : {"created", "started", "ready"}) {
    blanks[stage] = format_time(time);
    time += seconds{1 + dice.below(20)};
  }
}

std::string fill(std::string_view form, const Blanks& blanks) {
  std::string text;
  for (auto open = form.find("${"); open != std::string_view::npos; open = form.find("${")) {
    const auto close = form.find('}', open);
    text.append(form.substr(0, open)).append(blanks.at(form.substr(open + 2, close - open - 2)));
    form.remove_prefix(close + 1);
  }
  return text.append(form);
}

}  // namespace

std::string pod_text(std::size_t index, std::size_t workloads) {
  Blanks blanks = workload_blanks(index % workloads);
  add_pod_blanks(blanks, index, workloads);
  return fill(pod_template(), blanks);
}

}  // namespace keelson::bench
