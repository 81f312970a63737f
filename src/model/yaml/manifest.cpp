#include <keelson/limits.hpp>
#include <keelson/manifest.hpp>
#include <keelson/text.hpp>
#include <keelson/yaml.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <set>
#include <system_error>

namespace keelson {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view stdin_name = "<stdin>";

/// How many objects `value` is, once Lists are unwrapped.
std::size_t objects_in(const Json& value) {
  const Json* items = find_at(value, "/items");
  if (items == nullptr || !items->is_array()) return 1;
  // With no kind, it may yet be given that of a List.
  const std::string_view kind = string_at(value, "/kind");
  if (!kind.empty() && !kind.ends_with("List")) return 1;
  std::size_t count = 0;
  for (const Json& item : items->get_array()) count += objects_in(item);
  return count;
}

bool is_local_config(const Json& object) {
  const Json* mark = find_at(object, "/metadata/annotations/config.kubernetes.io~1local-config");
  return mark != nullptr && *mark != Json("false") && *mark != Json(false);
}

/// Kustomize lets its files leave out either their kind or their apiVersion.
bool is_kustomization(const Json& object) {
  const std::string_view api_version = string_at(object, "/apiVersion");
  return api_version.starts_with("kustomize.config.k8s.io/") ||
         (api_version.empty() && string_at(object, "/kind") == "Kustomization" &&
          find_at(object, "/spec") == nullptr);
}

/// What has a name and half of its type was meant as an object, so it must not be passed over.
Result<void> check_type(const Json& object) {
  const bool has_kind = !string_at(object, "/kind").empty();
  if (has_kind != string_at(object, "/apiVersion").empty() ||
      find_at(object, "/metadata/name") == nullptr || is_local_config(object) ||
      is_kustomization(object)) {
    return {};
  }
  return Error{Errc::bad_input,
               fmt::format("it has metadata.name and {}; check the spelling",
                           has_kind ? "kind, but no apiVersion" : "apiVersion, but no kind")};
}

/// Unwraps one document. The items of Lists inside a List are numbered on with its own.
class Unwrapper {
 public:
  Unwrapper(Manifests& into, std::string origin) : into_(into), origin_(std::move(origin)) {}

  Result<void> add(Json value) {
    const std::string kind{string_at(value, "/kind")};
    if (kind.empty()) {
      if (auto typed = check_type(value); !typed) return typed.error().during(origin());
      into_.notes.push_back(origin() + ": skipped, since it has no kind");
      return {};
    }
    Json* items = kind.ends_with("List") ? value.get_object().if_contains("items") : nullptr;
    if (items != nullptr && items->is_null()) return {};
    if (items == nullptr || !items->is_array()) {
      into_.items.push_back({.object = {std::move(value)}, .origin = origin()});
      return {};
    }
    // No real kind or version is so long, and each item may get a copy.
    constexpr std::size_t longest_name = 320;
    const auto item_kind =
        std::string_view{kind}.substr(0, std::min(kind.size() - 4, longest_name));
    const auto api_version = string_at(value, "/apiVersion").substr(0, longest_name);
    for (Json& item : items->get_array()) {
      // The items of a PodList need not say that they are Pods.
      if (item.is_object() && !item.get_object().contains("kind")) {
        item.get_object().emplace("kind", item_kind);
        item.get_object().emplace("apiVersion", api_version);
      }
      ++item_number_;
      if (auto added = add(std::move(item)); !added) return added;
    }
    return {};
  }

 private:
  [[nodiscard]] std::string origin() const {
    return item_number_ == 0 ? origin_ : fmt::format("{} item {}", origin_, item_number_);
  }

  Manifests& into_;
  std::string origin_;
  std::size_t item_number_ = 0;
};

Result<void> add_manifests(Manifests& into, std::string_view text, std::string_view source) {
  auto documents = parse_yaml_documents(text, source);
  if (!documents) return documents.error();
  std::size_t objects = 0;
  for (YamlDocument& document : *documents) {
    objects += objects_in(document.value);
    if (objects > limits::yaml_documents) {
      const auto cause = fmt::format("more than the limit of {} objects", limits::yaml_documents);
      return Error{Errc::bad_input, cause}.during(fmt::format("{}:{}", source, document.line));
    }
    Unwrapper unwrapper{into,
                        fmt::format("{}:{} (document {})", source, document.line, document.number)};
    if (auto added = unwrapper.add(std::move(document.value)); !added) return added;
  }
  return {};
}

Result<std::string> read_standard_input() {
  std::string bytes;
  std::array<char, 16384> block{};
  while (std::feof(stdin) == 0) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), stdin));
    if (std::ferror(stdin) != 0) {
      return Error{Errc::bad_input, std::generic_category().message(errno)};
    }
    if (bytes.size() > limits::yaml_bytes) {
      return Error{Errc::bad_input, larger_than(limits::yaml_bytes)};
    }
  }
  return decode_text(std::move(bytes));
}

bool is_manifest_file(const fs::path& file) {
  const fs::path extension = file.extension();
  // Archives made on macOS hold a binary "._name" beside each file.
  return (extension == ".yaml" || extension == ".yml" || extension == ".json") &&
         !file.filename().string().starts_with("._");
}

Result<std::vector<fs::path>> manifest_files(const fs::path& path, bool recursive) {
  std::error_code unknown;  // Reading it as a file then says what is wrong.
  if (path == "-" || !fs::is_directory(path, unknown)) return std::vector{path};
  std::vector<fs::path> files;
  std::error_code failure;
  fs::path last = path;
  for (fs::recursive_directory_iterator next{path, failure};
       !failure && next != fs::recursive_directory_iterator{}; next.increment(failure)) {
    last = next->path();
    if (!recursive) next.disable_recursion_pending();
    if (is_manifest_file(last) && !next->is_directory(unknown)) files.push_back(last);
  }
  if (failure) return Error{Errc::bad_input, failure.message()}.during(last.string());
  std::ranges::sort(files);
  return files;
}

Result<void> check_identity(const Json& object) {
  for (const std::string field : {"name", "namespace"}) {
    const Json* value = find_at(object, "/metadata/" + field);
    if (value == nullptr || value->is_null()) continue;
    if (!value->is_string()) {
      return Error{Errc::bad_input,
                   fmt::format("metadata.{} is not a string; put it in quotes", field)};
    }
    const std::string_view text = value->get_string();
    if (text == "." || text == ".." || text.find_first_of("/%") != std::string_view::npos) {
      return Error{Errc::bad_input, fmt::format("metadata.{} cannot be \"{}\"", field, text)};
    }
  }
  const std::string_view api_version = string_at(object, "/apiVersion");
  if (std::ranges::count(api_version, '/') > 1) {
    return Error{Errc::bad_input,
                 fmt::format("apiVersion \"{}\" is not of the form group/version", api_version)};
  }
  return {};
}

std::set<std::string> cluster_scoped_kinds(const std::vector<Manifest>& manifests) {
  std::set<std::string> kinds;
  for (const Manifest& manifest : manifests) {
    const Json& json = manifest.object.json;
    if (manifest.object.kind().text() == "CustomResourceDefinition.apiextensions.k8s.io" &&
        string_at(json, "/spec/scope") == "Cluster") {
      kinds.insert(fmt::format("{}.{}", string_at(json, "/spec/names/kind"),
                               string_at(json, "/spec/group")));
    }
  }
  return kinds;
}

}  // namespace

Result<Manifests> parse_manifests(std::string_view text, std::string_view source) {
  Manifests manifests;
  if (auto added = add_manifests(manifests, text, source); !added) return added.error();
  return manifests;
}

Result<Manifests> read_manifests(const std::vector<fs::path>& paths, bool recursive) {
  Manifests manifests;
  for (const fs::path& path : paths) {
    const auto files = manifest_files(path, recursive);
    if (!files) return files.error();
    for (const fs::path& file : *files) {
      const bool piped = file == "-";
      const auto text = piped ? read_standard_input() : read_text_file(file, limits::yaml_bytes);
      if (!text) return piped ? text.error().during(stdin_name) : text.error();
      auto added = add_manifests(manifests, *text, piped ? stdin_name : file.native());
      if (!added) return added.error();
    }
  }
  return manifests;
}

Result<StatusTargets> targets_of(const std::vector<Manifest>& manifests) {
  const std::set<std::string> cluster_scoped = cluster_scoped_kinds(manifests);
  StatusTargets targets;
  for (const auto& [object, origin] : manifests) {
    if (is_local_config(object.json)) continue;
    if (is_kustomization(object.json)) {
      targets.notes.push_back(origin + ": skipped, since it is kustomize's own");
      continue;
    }
    if (auto typed = check_type(object.json); !typed) return typed.error().during(origin);
    if (string_at(object.json, "/apiVersion").empty()) {
      targets.notes.push_back(origin + ": skipped, since it has no apiVersion");
      continue;
    }
    if (auto valid = check_identity(object.json); !valid) return valid.error().during(origin);
    if (object.key().name.empty()) {
      targets.notes.push_back(origin + ": skipped, since it has no metadata.name");
      continue;
    }
    targets.items.push_back({.kind = object.kind(),
                             .key = object.key(),
                             .origin = origin,
                             .cluster_scoped = cluster_scoped.contains(object.kind().text()),
                             .manifest = std::make_shared<const Json>(object.json)});
  }
  return targets;
}

}  // namespace keelson
