#include "app/cli/resource_words.hpp"
#include "app/cli/words.hpp"

#include <algorithm>
#include <array>

namespace keelson::app {
namespace {

/// Even if there is no such file: a mistyped `deploy/web.yaml` must not count as deleted.
bool is_spelt_as_path(const std::string& word) {
  const auto ends_with = [&](std::string_view ending) { return word.ends_with(ending); };
  return word.empty() || word == "-" || word.starts_with('.') || word.starts_with('/') ||
         std::ranges::count(word, '/') > 1 ||
         std::ranges::any_of(std::array{"/", ".yaml", ".yml", ".json"}, ends_with);
}

bool has_slash(const std::string& word) { return word.find('/') != std::string::npos; }

}  // namespace

Result<ResourceWords> sort_words(const std::vector<std::string>& words, bool selecting,
                                 const std::function<bool(const std::string&)>& exists) {
  ResourceWords sorted;
  if (words.empty()) return sorted;
  const std::string& first = words.front();
  if (selecting) {
    if (words.size() > 1 || has_slash(first) || split_list(first).empty()) {
      return bad_input(
          "a selector or --all goes with one TYPE and no names, as in: pods -l app=web");
    }
    for (std::string& type : split_list(first))
      sorted.resources.push_back({.type = std::move(type)});
    return sorted;
  }
  const std::vector names(words.begin() + 1, words.end());
  const bool type_and_names =
      !names.empty() && !is_spelt_as_path(first) && std::ranges::none_of(words, has_slash) &&
      (!exists(first) || std::ranges::none_of(names, [&](const std::string& name) {
        return exists(name) || is_spelt_as_path(name);
      }));
  if (type_and_names) {
    for (const std::string& type : split_list(first)) {
      for (const std::string& name : names) sorted.resources.push_back({type, name});
    }
    return sorted;
  }
  for (const std::string& word : words) {
    const std::size_t slash = word.find('/');
    if (slash == std::string::npos || exists(word) || is_spelt_as_path(word)) {
      sorted.paths.push_back(word);
    } else {
      sorted.resources.push_back({word.substr(0, slash), word.substr(slash + 1)});
    }
  }
  return sorted;
}

}  // namespace keelson::app
