#include "model/json/plain_json.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

// Each function takes the place where something starts and gives the place after it, or null.

namespace keelson::detail {
namespace {

/// A bit for each quote, backslash, control character or byte above ASCII among the next `Width`.
template <std::ptrdiff_t Width>
std::uint64_t specials_in(const char* at, const char* end) {
  std::uint64_t found = 0;
#ifdef __SSE2__
  if (end - at >= Width) {
    for (std::ptrdiff_t offset = 0; offset < Width; offset += 16) {
      const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(at + offset));
      // The comparison is signed, so bytes above ASCII count as less than a space too.
      const __m128i special =
          _mm_or_si128(_mm_cmplt_epi8(bytes, _mm_set1_epi8(' ')),
                       _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')),
                                    _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\'))));
      found |= std::uint64_t{static_cast<unsigned>(_mm_movemask_epi8(special))} << offset;
    }
    return found;
  }
#endif
  for (std::ptrdiff_t offset = 0; offset < std::min(Width, end - at); ++offset) {
    const char letter = at[offset];
    if (letter == '"' || letter == '\\' || static_cast<signed char>(letter) < ' ') {
      found |= std::uint64_t{1} << offset;
    }
  }
  return found;
}

/// Gives those bytes in turn. They are found a block at a time, so that the search for one string's
/// end need not wait for the last one's.
template <std::ptrdiff_t Width>
class Specials {
 public:
  Specials(const char* at, const char* end)
      : block_(at), end_(end), left_(specials_in<Width>(at, end)) {}

  /// Null when there are no more.
  [[gnu::always_inline]] const char* next() {
    while (left_ == 0) {
      if (end_ - block_ <= Width) return nullptr;
      block_ += Width;
      left_ = specials_in<Width>(block_, end_);
    }
    const char* const found = block_ + std::countr_zero(left_);
    left_ &= left_ - 1;
    return found;
  }

 private:
  const char* block_;
  const char* end_;
  std::uint64_t left_;
};

/// Plain text has special bytes only in its strings, so the next one is always the opening quote.
[[gnu::always_inline]] inline const char* after_string(const char* at, const char* end,
                                                       Specials<64>& specials) {
  if (at == end || *at != '"') return nullptr;
  specials.next();
  for (at = specials.next(); at != nullptr; at = specials.next()) {
    if (*at == '"') return at + 1;
    if (*at != '\\' || end - at < 2) break;
    if (at[1] == 'n') continue;
    if (at[1] != '"' && at[1] != '\\') break;
    specials.next();
  }
  return nullptr;
}

[[gnu::always_inline]] inline const char* after_name(const char* at, const char* end,
                                                     Specials<64>& specials) {
  at = after_string(at, end, specials);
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
  const char* const last = Specials<16>{text.data() + 1, text.data() + text.size()}.next();
  return last != nullptr && *last == '"' ? static_cast<std::size_t>(last + 1 - text.data()) : 0;
}

std::size_t plain_value_length(std::string_view text) {
  const char* const end = text.data() + text.size();
  OpenContainers open;
  Specials<64> specials{text.data(), end};
  for (const char* at = text.data(); at != nullptr && at != end;) {
    bool expect_member = false;
    if (*at == '"') {
      at = after_string(at, end, specials);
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
    if (open.in_object()) at = after_name(at, end, specials);
  }
  return 0;
}

}  // namespace keelson::detail
