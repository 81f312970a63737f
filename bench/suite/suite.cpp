#include "bench/suite/suite.hpp"

#include <fmt/format.h>
#include <keelson/manager.hpp>
#include <keelson/text.hpp>
#include <keelson/version.hpp>

#include <fstream>

#include "bench/common/failure.hpp"
#include "bench/common/progress.hpp"
#include "bench/suite/chart.hpp"
#include "bench/suite/compare.hpp"
#include "bench/suite/targets.hpp"

namespace keelson::bench {
namespace {

constexpr const char* results_file = "results.json";
constexpr const char* chart_file = "chart.svg";
constexpr const char* no_peer =
    "kube-controller-manager is neither beside kube-apiserver nor on PATH, so keelson cannot be "
    "compared with it (envtest's archive has none; conda-forge's kubernetes-server has)";

bool needs_peer(Part part) { return part <= Part::csr; }

/// What follows the colon on the first line of the file that begins with `name`.
std::string proc_field(const char* path, std::string_view name) {
  std::ifstream file{path};
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(name)) return std::string{trim(line.substr(line.find(':') + 1))};
  }
  return "unknown";
}

std::string describe_machine() {
  return fmt::format("{} CPUs ({}), {} of memory; keelson {}", usable_cpus(),
                     proc_field("/proc/cpuinfo", "model name"),
                     proc_field("/proc/meminfo", "MemTotal"), version());
}

Results load_results(const std::filesystem::path& folder) {
  if (folder.empty()) return {};
  std::error_code failed;
  std::filesystem::create_directories(folder, failed);
  if (failed) throw Failure{Error{Errc::bad_input, failed.message()}.during(folder.string())};
  const auto path = folder / results_file;
  if (!exists(path)) return {};
  auto saved = from_text<Results>(or_throw(read_text_file(path)));
  if (!saved) throw Failure{Error{Errc::bad_input, saved.error().text()}.during(path.string())};
  return std::move(*saved);
}

void replace_file(const std::filesystem::path& path, const std::string& text) {
  const std::filesystem::path draft = path.string() + ".new";
  if (!(std::ofstream{draft} << text << std::flush))
    throw Failure{"cannot write " + draft.string()};
  rename(draft, path);
}

void save_results(const Results& results, const std::filesystem::path& folder) {
  if (folder.empty()) return;
  replace_file(folder / results_file, to_text(to_json(results)) + '\n');
  replace_file(folder / chart_file, as_chart(results));
}

/// Puts the fresh runs of a part in place of the kept ones.
void adopt_part(Results& kept, const Results& fresh, const Occasion& occasion) {
  const Part part = occasion.part;
  for (const auto side : {&Results::keelson, &Results::peer}) {
    if (part == Part::pods) (kept.*side).pods = (fresh.*side).pods;
    if (part == Part::idle) (kept.*side).idle = (fresh.*side).idle;
    if (part == Part::csr) (kept.*side).csr = (fresh.*side).csr;
  }
  if (part == Part::pods) kept.sendings = fresh.sendings;
  if (needs_peer(part)) kept.peer_version = fresh.peer_version;
  const auto of_part = [&](const auto& record) { return record.part == part; };
  std::erase_if(kept.scenarios, of_part);
  std::ranges::copy_if(fresh.scenarios, std::back_inserter(kept.scenarios), of_part);
  std::erase_if(kept.occasions, of_part);
  kept.occasions.push_back(occasion);
  kept.machine = describe_machine();
}

}  // namespace

Result<std::set<Part>> parts_named(const std::vector<std::string>& names) {
  std::set<Part> parts;
  for (const std::string& name : names) {
    bool known = name == "none";
    boost::mp11::mp_for_each<boost::describe::describe_enumerators<Part>>([&](auto part) {
      const bool grouped =
          name == "all" || name == (needs_peer(part.value) ? "compare" : "targets");
      if (!grouped && name != part.name) return;
      parts.insert(part.value);
      known = true;
    });
    if (!known) {
      return Error{Errc::bad_input,
                   fmt::format("there is no part \"{}\"; --help lists them", name)};
    }
  }
  return parts;
}

Results run_suite(const Plan& plan, const std::filesystem::path& folder) {
  Results kept = load_results(folder);
  Results fresh;
  const auto time = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  const auto keep = [&](Part part) {
    const bool distinct = plan.distinct && (part == Part::pods || part == Part::idle);
    adopt_part(kept, fresh, {part, time, plan.shrink, distinct, plan.pods_from});
    save_results(kept, folder);
  };
  save_results(kept, folder);

  ScenarioQueue queue{plan};
  const auto run_next = [&] {
    const Part part = fresh.scenarios.emplace_back(queue.run_next()).part;
    if (!queue.holds(part)) keep(part);
  };
  const auto meanwhile = [&] {
    const bool can = queue.next_tolerates_company();
    if (can) run_next();
    return can;
  };
  if (std::ranges::any_of(plan.parts, needs_peer) &&
      !compare_with_peer(plan, fresh, {keep, meanwhile})) {
    if (queue.empty()) throw Failure{no_peer};
    note(no_peer);
  }
  while (!queue.empty()) run_next();
  return kept;
}

}  // namespace keelson::bench
