#include "app/scaffold/project.hpp"

#include <keelson/text.hpp>
#include "app/cli/words.hpp"
#include "app/types/identifiers.hpp"
#include "model/base/dns_names.hpp"
#include "model/schema/resource_names.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

namespace keelson::app::scaffold {
namespace {

using Replacements = std::vector<std::pair<std::string_view, std::string>>;

/// In one pass, so that a name may hold any of the words that are replaced.
std::string replaced(std::string_view text, const Replacements& replacements) {
  std::string result;
  while (!text.empty()) {
    const auto found = std::ranges::find_if(
        replacements, [&](const auto& one) { return text.starts_with(one.first); });
    result += found != replacements.end() ? found->second : text.substr(0, 1);
    text.remove_prefix(found != replacements.end() ? found->first.size() : 1);
  }
  return result;
}

/// "my-operator" for "My_Operator".
std::string name_in_cluster(const std::string& program) {
  std::string name = lower_case(program);
  RE2::GlobalReplace(&name, "[_.]", "-");
  return name;
}

Result<void> check(const Project& project, const std::string& plural) {
  if (!RE2::FullMatch(project.program, "[[:alpha:]]([-[:word:].]{0,53}[[:alnum:]])?")) {
    return bad_input(fmt::format(
        R"("{}" cannot name an operator: use up to 55 letters, digits and dashes, a letter first)",
        project.program));
  }
  // The program would be a file of the same name as one of the build's own targets or files.
  if (RE2::FullMatch(project.program,
                     "all|clean|test|help|install|depend|preinstall|(edit|rebuild)_cache|Makefile|"
                     "Testing|CMake.*|.*\\.(ninja|cmake)|the_(operator|program|tests)|keelson_.*"))
    return bad_input(fmt::format(R"(CMake keeps the name "{}" for itself)", project.program));
  if (!detail::is_dns_subdomain(project.group) || project.group.find('.') == std::string::npos) {
    return bad_input(
               fmt::format(R"(expected a domain such as example.com, found "{}")", project.group))
        .during("--group");
  }
  if (detail::is_kubernetes_domain(project.group))
    return bad_input("that domain is Kubernetes' own").during("--group");
  if (!RE2::FullMatch(project.kind, "[[:upper:]][[:alnum:]]{0,58}") ||
      types::is_reserved(project.kind)) {
    return bad_input(fmt::format(R"(expected a name such as CronTab, that is no macro, found "{}")",
                                 project.kind))
        .during("--kind");
  }
  if (!detail::is_dns_label(plural) || plural.front() < 'a')
    return bad_input(fmt::format(R"(expected a word in lower case, found "{}")", plural))
        .during("--plural");
  return {};
}

Result<void> write_new_file(const std::filesystem::path& path, std::string_view text) {
  // "x" fails if the file has appeared meanwhile.
  std::FILE* file = std::fopen(path.c_str(), "wx");
  if (file == nullptr) return bad_input(std::strerror(errno)).during(path.string());
  const bool written = std::fwrite(text.data(), 1, text.size(), file) == text.size();
  if (std::fclose(file) == 0 && written) return {};
  Error error = bad_input(std::strerror(errno)).during(path.string());
  std::remove(path.c_str());
  return error;
}

}  // namespace

Result<std::vector<ProjectFile>> files_of(const Project& project) {
  const std::string plural =
      project.plural.empty() ? detail::conventional_plural(project.kind) : project.plural;
  if (auto checked = check(project, plural); !checked) return checked.error();
  std::vector<ProjectFile> files;
  for (const auto& [name, text] : starter_files()) {
    const bool is_code = name.ends_with(".cpp");
    files.push_back({std::string{name},
                     replaced(text, {{"widget-operator",
                                      is_code ? name_in_cluster(project.program) : project.program},
                                     {"widgets", plural},
                                     {"Widget", project.kind},
                                     {"example.com", project.group}})});
  }
  return files;
}

Result<void> write_new_files(const std::filesystem::path& folder,
                             const std::vector<ProjectFile>& files) {
  std::error_code failure;
  for (const ProjectFile& file : files) {
    if (exists(symlink_status(folder / file.name, failure)))
      return bad_input("it exists already, so nothing was written")
          .during((folder / file.name).string());
  }
  create_directories(folder, failure);
  if (failure) return bad_input(failure.message()).during(folder.string());
  for (std::size_t index = 0; index < files.size(); ++index) {
    const auto written = write_new_file(folder / files[index].name, files[index].text);
    if (written) continue;
    while (index > 0) remove(folder / files[--index].name, failure);
    return written;
  }
  return {};
}

}  // namespace keelson::app::scaffold
