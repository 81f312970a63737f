#include "bench/common/workloads.hpp"

#include <fmt/format.h>
#include <keelson/manifest.hpp>
#include <keelson/text.hpp>
#include <keelson/yaml.hpp>

#include <algorithm>
#include <map>

namespace keelson::bench {
namespace {

namespace fs = std::filesystem;

/// Passes over what has no containers.
bool add_workload(std::vector<Workload>& all, std::string_view name, std::string_view owner,
                  const Json* pod) {
  const Json* containers = pod != nullptr ? find_at(*pod, "/spec/containers/0") : nullptr;
  if (containers == nullptr || !containers->is_object()) return false;
  const Json* metadata = find_at(*pod, "/metadata");
  all.push_back({std::string{name}, std::string{owner}, metadata != nullptr ? *metadata : Json(),
                 pod->at("spec")});
  return true;
}

void add_manifests(std::vector<Workload>& all, const std::vector<Manifest>& manifests) {
  std::map<std::string_view, std::size_t> by_owner;
  for (const Manifest& manifest : manifests) {
    const Json& json = manifest.object.json;
    const std::string_view kind = string_at(json, "/kind");
    const std::string_view name = string_at(json, "/metadata/name");
    if (kind == "CronJob") {
      add_workload(all, name, "Job", find_at(json, "/spec/jobTemplate/spec/template"));
    } else if (kind != "Pod") {
      add_workload(all, name, kind == "Deployment" ? "ReplicaSet" : kind,
                   find_at(json, "/spec/template"));
    } else if (const auto known = by_owner.find(string_at(json, "/metadata/ownerReferences/0/uid"));
               known != by_owner.end()) {
      ++all[known->second].pods;
    } else if (add_workload(all, name, string_at(json, "/metadata/ownerReferences/0/kind"),
                            &json)) {
      all.back().pods = 1;
      const std::string_view owner = string_at(json, "/metadata/ownerReferences/0/uid");
      if (!owner.empty()) by_owner[owner] = all.size() - 1;
    }
  }
}

Result<void> add_lines(std::vector<Workload>& all, const fs::path& file) {
  const auto text = read_text_file(file);
  if (!text) return text.error();
  const auto lines = parse_yaml_documents(*text, file.string());
  if (!lines) return lines.error();
  for (const YamlDocument& line : *lines) {
    add_workload(all, string_at(line.value, "/name"), string_at(line.value, "/owner"),
                 find_at(line.value, "/template"));
  }
  return {};
}

}  // namespace

Result<std::vector<Workload>> read_workloads(const fs::path& path) {
  std::vector<fs::path> files{path};
  if (std::error_code failed; is_directory(path, failed)) {
    files.assign(fs::recursive_directory_iterator{path, failed}, {});
    std::ranges::sort(files);
    std::erase_if(files, [](const fs::path& file) {
      const fs::path type = file.extension();
      return type != ".jsonl" && type != ".json" && type != ".yaml" && type != ".yml";
    });
  }
  std::vector<Workload> all;
  std::vector<fs::path> others;
  for (const fs::path& file : files) {
    if (file.extension() != ".jsonl") {
      others.push_back(file);
    } else if (auto added = add_lines(all, file); !added) {
      return added.error();
    }
  }
  if (!others.empty()) {
    const auto manifests = read_manifests(others);
    if (!manifests) return manifests.error();
    add_manifests(all, manifests->items);
  }
  if (all.empty())
    return Error{Errc::bad_input, "it holds no Pod, and nothing that makes Pods"}.during(
        path.string());
  return all;
}

}  // namespace keelson::bench
