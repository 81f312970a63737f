#pragma once
#include <keelson/cluster_config.hpp>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace keelson::wire {

/// One or more kubeconfig files, merged as kubectl merges them. Wherever a call takes a `context`,
/// an empty one means the current one.
class Kubeconfig {
 public:
  /// The first file to name an entry, or a current context, supplies the whole of it.
  /// Errors: `bad_input`, naming the file.
  [[nodiscard]] Result<void> add(const std::filesystem::path& file);
  /// The same, given what the file holds.
  [[nodiscard]] Result<void> add(const std::filesystem::path& file, std::string_view text);
  [[nodiscard]] bool empty() const { return files_.empty(); }

  /// Whether the context says nothing of where to go or whom to act as, so that a Pod's service
  /// account may serve. A context that is named but not defined is a mistake, and not blank.
  [[nodiscard]] bool is_blank(const std::string& context) const;
  /// Empty if the context names none.
  [[nodiscard]] std::string namespace_of(const std::string& context) const;

  /// The settings of `context`. Entries and fields that it does not use may be wrong.
  /// `default_server` serves if it leads to no server. Errors: `bad_input`, naming the file and the
  /// entry.
  [[nodiscard]] Result<ClusterConfig> resolve(const std::string& context,
                                              const std::string& default_server = {}) const;

  struct Entry {
    Json fields;
    std::string name;
    std::filesystem::path file;  ///< Absolute. The entry's relative paths start from its folder.
    std::string place;           ///< For errors: the file, and the entry's kind and name.
  };

 private:
  using Entries = std::map<std::string, Entry>;
  /// A context and what it leads to. Each is null if it is not defined.
  struct Selection {
    std::string name;
    const Entry* context = nullptr;
    const Entry* cluster = nullptr;
    const Entry* user = nullptr;
  };

  [[nodiscard]] Selection select(const std::string& context) const;
  [[nodiscard]] Error missing(const Entries& entries, std::string_view kind,
                              const std::string& name) const;

  std::vector<std::string> files_;
  std::string current_context_;
  Entries clusters_;
  Entries users_;
  Entries contexts_;
};

}  // namespace keelson::wire
