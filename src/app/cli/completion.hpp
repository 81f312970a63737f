#pragma once
#include <string>
#include <vector>

namespace keelson::app {

/// What a shell may put in place of the word under the cursor.
struct Completion {
  struct Candidate {
    std::string word;
    std::string description;
  };
  std::vector<Candidate> candidates;
  bool files = false;  ///< The shell should offer paths.
};

/// `words` follow the program's name, and the last is the one under the cursor, perhaps empty. It
/// reads no file and reaches no server.
[[nodiscard]] Completion complete(std::vector<std::string> words);

}  // namespace keelson::app
