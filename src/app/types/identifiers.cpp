#include "app/types/identifiers.hpp"

#include <keelson/text.hpp>

#include <fmt/format.h>
#include <re2/re2.h>

#include <sstream>

namespace keelson::app::types {

bool is_reserved(std::string_view word) {
  static const RE2 reserved{
      "alignas|alignof|and|and_eq|asm|auto|bitand|bitor|bool|break|case|catch|char|char(8|16|32)_t|"
      "class|co_await|co_return|co_yield|compl|concept|const|const_cast|consteval|constexpr|"
      "constinit|continue|contract_assert|decltype|default|delete|do|double|dynamic_cast|else|enum|"
      "explicit|export|extern|false|float|for|friend|goto|if|inline|int|long|mutable|namespace|new|"
      "noexcept|not|not_eq|nullptr|operator|or|or_eq|private|protected|public|register|"
      "reinterpret_cast|requires|return|short|signed|sizeof|static|static_assert|static_cast|"
      "struct|"
      "switch|template|this|thread_local|throw|true|try|typedef|typeid|typename|typeof|union|"
      "unsigned|using|virtual|void|volatile|wchar_t|while|xor|xor_eq|"
      "errno|h_errno|h_addr|i386|linux|unix|stderr|stdin|stdout|sched_priority|math_errhandling|"
      "d_fileno|s6_addr.*|st_[acm]time|(sa|si|sigev|ifr|ifa|ifc)_.*|"
      "BUFSIZ|DEBUG|NDEBUG|EOF|NULL|NAN|INFINITY|ECHO|E(IO|DOM|PERM|NOENT|BUSY|EXIST|PIPE|RANGE|"
      "TIME)|"
      "SIG[A-Z0-9]+|B[0-9]+|CS[5-8]|CR[0-3]"};
  return RE2::FullMatch(std::string{word}, reserved);
}

bool is_identifier(std::string_view word) {
  return RE2::FullMatch(std::string{word}, "[[:alpha:]](_?[[:alnum:]])*") && !is_reserved(word);
}

std::string member_name(std::string_view text) {
  if (text == "namespace") return "ns";
  std::string name{text};
  RE2::GlobalReplace(&name, "([a-z0-9])([A-Z])", R"(\1_\2)");
  // The last capital of a run starts a word, unless all that follows is a plural's "s".
  RE2::GlobalReplace(&name, "([A-Z])([A-Z](?:[a-rt-z]|s[a-z]))", R"(\1_\2)");
  name = lower_case(name);
  RE2::GlobalReplace(&name, RE2{"[^a-z0-9]+", RE2::Latin1}, "_");
  RE2::GlobalReplace(&name, "^_|_$", "");
  if (name.empty() || name.front() <= '9') name.insert(0, "field");
  return is_reserved(name) ? name + '_' : name;
}

std::string capitalised(std::string_view text) {
  std::string name;
  bool starts_word = true;
  for (const char letter : text) {
    const bool lower = letter >= 'a' && letter <= 'z';
    const bool kept = lower || (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9');
    if (kept) name += starts_word && lower ? static_cast<char>(letter - 'a' + 'A') : letter;
    starts_word = !kept;
  }
  return name;
}

std::string unique_name(const std::string& wanted, std::set<std::string>& taken) {
  std::string name = wanted;
  for (int number = 2; !taken.insert(name).second; ++number) name = wanted + std::to_string(number);
  return name;
}

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text) {
    const bool plain =
        letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\' && letter != '?';
    literal +=
        plain ? std::string{letter} : fmt::format("\\{:03o}", static_cast<unsigned char>(letter));
  }
  return literal + '"';
}

std::string doc_comment(std::string_view text, std::string_view indent) {
  constexpr std::size_t width = 100;
  std::string comment;
  std::string line;
  const auto end_line = [&] {
    // Either would join the next line to the comment.
    if (line.ends_with('\\') || line.ends_with("?\?/")) line += '.';
    if (!line.empty()) comment += fmt::format("{}///{}\n", indent, std::exchange(line, {}));
  };
  std::istringstream words{std::string{text}};
  for (std::string word; words >> word;) {
    word = printable(word);
    if (indent.size() + line.size() + word.size() + 4 > width) end_line();
    line += ' ' + word;
  }
  end_line();
  return comment;
}

}  // namespace keelson::app::types
