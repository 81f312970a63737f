#include "model/entry/dictionary.hpp"

#include <lz4.h>

namespace keelson::detail {
namespace {

/// LZ4 remembers 4,096 places, so a longer dictionary only crowds out its own best matches.
constexpr std::size_t dictionary_bytes = std::size_t{24} << 10U;
/// Entries keep the dictionary they were made with, so the number of dictionaries is bounded.
constexpr std::size_t most_lessons = 12;
/// An object that shrinks less than this many times has something to teach.
constexpr std::size_t good_ratio = 4;
constexpr std::size_t uses_before_index = 64;

void load_sample(LZ4_stream_t& stream, std::string_view sample) {
  LZ4_loadDict(&stream, sample.data(), static_cast<int>(sample.size()));
}

std::string_view compress_with(LZ4_stream_t& stream, std::string_view text) {
  constexpr std::size_t kept_bytes = std::size_t{256} << 10U;
  thread_local std::string buffer;
  const auto bound = static_cast<std::size_t>(LZ4_compressBound(static_cast<int>(text.size())));
  if (buffer.size() > kept_bytes) std::string{}.swap(buffer);
  if (buffer.size() < bound) buffer.resize(bound);
  const int size =
      LZ4_compress_fast_continue(&stream, text.data(), buffer.data(), static_cast<int>(text.size()),
                                 static_cast<int>(bound), 1);
  return {buffer.data(), static_cast<std::size_t>(size)};
}

}  // namespace

std::string_view compress_against(std::string_view sample, std::string_view text) {
  LZ4_stream_t stream;  // NOLINT(*-member-init): loading clears it.
  load_sample(stream, sample);
  return compress_with(stream, text);
}

/// With the dictionary loaded. Copying it is far cheaper than loading.
struct Dictionary::Index {
  LZ4_stream_t loaded;
};

Dictionary::Dictionary(Ref<EntryFormat> format)
    : schema_(std::make_shared<EntrySchema>(EntrySchema{.format = std::move(format)})) {}
Dictionary::Dictionary(Dictionary&&) noexcept = default;
Dictionary& Dictionary::operator=(Dictionary&&) noexcept = default;
Dictionary::~Dictionary() = default;

std::string_view Dictionary::squeeze(std::string_view text) const {
  if (!index_) return compress_against(schema_->dictionary, text);
  LZ4_stream_t stream = index_->loaded;
  return compress_with(stream, text);
}

void Dictionary::learn(std::string_view text) {
  auto next = std::make_shared<EntrySchema>(EntrySchema{.format = schema_->format});
  next->dictionary.reserve(schema_->dictionary.size() + text.size());
  next->dictionary.append(schema_->dictionary).append(text);
  schema_ = std::move(next);
  ++lessons_;
  if (index_) load_sample(index_->loaded, schema_->dictionary);
}

std::string_view Dictionary::compress(std::string_view text) {
  if (++uses_ == uses_before_index) {
    index_ = std::make_unique<Index>();
    load_sample(index_->loaded, schema_->dictionary);
  }
  const std::string_view packed = squeeze(text);
  if (lessons_ == most_lessons || packed.size() * good_ratio <= text.size() ||
      schema_->dictionary.size() + text.size() > dictionary_bytes) {
    return packed;
  }
  learn(text);
  return squeeze(text);
}

}  // namespace keelson::detail
