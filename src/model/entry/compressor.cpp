#include "model/entry/compressor.hpp"

#include <lz4.h>

#include <algorithm>
#include <cstring>

namespace keelson::detail {
namespace {

/// LZ4 remembers 4,096 places, so a longer dictionary only crowds out its own best matches.
constexpr std::size_t dictionary_bytes = std::size_t{24} << 10U;
/// Entries keep the dictionary they were made with, so the number of dictionaries is bounded.
constexpr std::size_t most_lessons = 12;
/// An object that shrinks less than this many times has something to teach.
constexpr std::size_t good_ratio = 4;
constexpr std::size_t kept_buffer_bytes = std::size_t{256} << 10U;

}  // namespace

struct Compressor::Tables {
  LZ4_stream_t primed;  // With the dictionary loaded. Copying it is far cheaper than loading.
  LZ4_stream_t working;
};

Compressor::Compressor(std::vector<std::string> pointers)
    : schema_(std::make_shared<EntrySchema>(EntrySchema{.pointers = std::move(pointers)})),
      tables_(std::make_unique<Tables>()) {
  LZ4_initStream(&tables_->primed, sizeof(LZ4_stream_t));
}

Compressor::~Compressor() = default;

std::string_view Compressor::squeeze(std::string_view text) {
  const int bound = LZ4_compressBound(static_cast<int>(text.size()));
  buffer_.resize(std::max(buffer_.size(), static_cast<std::size_t>(bound)));
  std::memcpy(&tables_->working, &tables_->primed, sizeof(LZ4_stream_t));
  const int size = LZ4_compress_fast_continue(&tables_->working, text.data(), buffer_.data(),
                                              static_cast<int>(text.size()), bound, 1);
  return {buffer_.data(), static_cast<std::size_t>(size)};
}

void Compressor::learn(std::string_view text) {
  auto next = std::make_shared<EntrySchema>(*schema_);
  next->dictionary += text;
  LZ4_loadDict(&tables_->primed, next->dictionary.data(),
               static_cast<int>(next->dictionary.size()));
  schema_ = std::move(next);
  ++lessons_;
}

void Compressor::compress(std::string_view text, std::string& out) {
  std::string_view packed = squeeze(text);
  if (lessons_ < most_lessons && packed.size() * good_ratio > text.size() &&
      schema_->dictionary.size() + text.size() <= dictionary_bytes) {
    learn(text);
    packed = squeeze(text);
  }
  out += packed;
  if (buffer_.size() > kept_buffer_bytes) std::string{}.swap(buffer_);
}

}  // namespace keelson::detail
