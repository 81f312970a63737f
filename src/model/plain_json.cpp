#include "model/plain_json.hpp"

#include <bit>
#include <cstdint>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

// Each function takes the place where something starts and gives the place after it, or null.

namespace keelson::detail {
namespace {

/// The next quote, backslash, control character or byte above ASCII.
inline const char* next_special(const char* at, const char* end) {
#ifdef __SSE2__
  for (; end - at >= 16; at += 16) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(at));
    // The comparison is signed, so bytes above ASCII count as less than a space too.
    const __m128i special = _mm_or_si128(_mm_cmplt_epi8(bytes, _mm_set1_epi8(' ')),
                                         _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')),
                                                      _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\'))));
    const auto found = static_cast<unsigned>(_mm_movemask_epi8(special));
    if (found != 0) return at + std::countr_zero(found);
  }
#endif
  while (at != end && *at != '"' && *at != '\\' && static_cast<signed char>(*at) >= ' ') ++at;
  return at;
}

inline const char* after_string(const char* at, const char* end) {
  if (at == end || *at != '"') return nullptr;
  for (at = next_special(at + 1, end); at != end; at = next_special(at + 2, end)) {
    if (*at == '"') return at + 1;
    if (*at != '\\' || end - at < 2 || (at[1] != '"' && at[1] != '\\' && at[1] != 'n')) break;
  }
  return nullptr;
}

inline const char* after_name(const char* at, const char* end) {
  at = after_string(at, end);
  return at != nullptr && at != end && *at == ':' ? at + 1 : nullptr;
}

const char* after_literal(const char* at, const char* end) {
  const std::string_view rest{at, end};
  for (const std::string_view word : {"true", "false", "null"}) {
    if (rest.starts_with(word)) return at + word.size();
  }
  const char* const first = rest.starts_with('-') ? at + 1 : at;
  at = first;
  while (at != end && *at >= '0' && *at <= '9') ++at;
  const bool integer = at != first && at - first <= 18 && (*first != '0' || at - first == 1);
  return integer && (at == end || (*at != '.' && *at != 'e' && *at != 'E')) ? at : nullptr;
}

/// The containers that are open, innermost in the lowest bit, under a 1 that marks the outermost.
class OpenContainers {
 public:
  [[nodiscard]] bool none() const { return bits_ == 1; }
  [[nodiscard]] bool full() const { return bits_ >> 63U != 0; }
  [[nodiscard]] bool in_object() const { return (bits_ & 1U) != 0; }
  [[nodiscard]] char closer() const { return in_object() ? '}' : ']'; }
  void push(bool object) { bits_ = bits_ << 1U | (object ? 1U : 0U); }
  /// Passes the closing brackets that come next.
  const char* close(const char* at, const char* end) {
    for (; !none() && at != end && *at == closer(); ++at) bits_ >>= 1U;
    return at;
  }

 private:
  std::uint64_t bits_ = 1;
};

}  // namespace

std::size_t simple_string_length(std::string_view text) {
  if (!text.starts_with('"')) return 0;
  const char* const end = text.data() + text.size();
  const char* const last = next_special(text.data() + 1, end);
  return last != end && *last == '"' ? static_cast<std::size_t>(last + 1 - text.data()) : 0;
}

std::size_t plain_value_length(std::string_view text) {
  const char* const end = text.data() + text.size();
  OpenContainers open;
  for (const char* at = text.data(); at != nullptr && at != end;) {
    bool expect_member = false;
    if (*at == '"') {
      at = after_string(at, end);
    } else if (*at != '{' && *at != '[') {
      at = after_literal(at, end);
    } else {
      if (open.full()) return 0;
      open.push(*at++ == '{');
      expect_member = at != end && *at != open.closer();
    }
    if (at == nullptr) return 0;
    if (!expect_member) {
      at = open.close(at, end);
      if (open.none()) return static_cast<std::size_t>(at - text.data());
      if (at == end || *at != ',') return 0;
      ++at;
    }
    if (open.in_object()) at = after_name(at, end);
  }
  return 0;
}

}  // namespace keelson::detail
