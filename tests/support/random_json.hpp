#pragma once
#include <keelson/json.hpp>

#include <array>
#include <random>

namespace keelson::test {

/// Text full of what trips a scanner: quotes, brackets, escapes and multi-byte characters.
inline std::string awkward_text(std::mt19937& random) {
  static constexpr std::array pieces{"a", "\"", "\\", "}",  "]", "{", "[",    ",",
                                     ":", "\n", "é",  "😀", "~", "/", "items"};
  std::string text;
  for (auto left = random() % 5; left > 0; --left) text += pieces.at(random() % pieces.size());
  return text;
}

inline Json awkward_json(std::mt19937& random, int depth = 3) {
  const auto choice = random() % (depth > 0 ? 8 : 4);
  if (choice == 0) return nullptr;
  if (choice == 1) return random() % 2 == 0;
  if (choice == 2) return static_cast<std::int64_t>(random()) - 1000;
  if (choice == 3) return Json(awkward_text(random));
  JsonArray array;
  JsonObject object;
  for (auto left = random() % 4; left > 0; --left) {
    array.push_back(awkward_json(random, depth - 1));
    object[awkward_text(random)] = array.back();
  }
  return choice < 6 ? Json(array) : Json(object);
}

}  // namespace keelson::test
