#pragma once
#include <keelson/cluster_config.hpp>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace keelson::wire {

/// One or more kubeconfig files, merged as kubectl merges them.
class Kubeconfig {
 public:
  /// The first file to name an entry, or a current context, supplies the whole of it.
  /// Errors: `bad_input`, naming the file.
  [[nodiscard]] Result<void> add(const std::filesystem::path& file);
  /// The same, given what the file holds.
  [[nodiscard]] Result<void> add(const std::filesystem::path& file, std::string_view text);
  [[nodiscard]] bool empty() const { return files_.empty(); }

  /// The settings of `context`, or of the current one. Entries it does not use may be wrong.
  /// Errors: `bad_input`, naming the file and the entry.
  [[nodiscard]] Result<ClusterConfig> resolve(std::string context) const;

  struct Entry {
    Json fields;
    std::filesystem::path folder;  ///< What its relative paths start from.
    std::string place;             ///< For errors: the file, and the entry's kind and name.
  };

 private:
  using Entries = std::map<std::string, Entry>;
  [[nodiscard]] Result<const Entry*> find(const Entries& entries, std::string_view kind,
                                          const std::string& name) const;
  [[nodiscard]] std::string file_names() const;

  std::vector<std::string> files_;
  std::string current_context_;
  Entries clusters_;
  Entries users_;
  Entries contexts_;
};

}  // namespace keelson::wire
