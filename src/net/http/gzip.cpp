#include "net/http/gzip.hpp"

#include <zlib.h>

#include <new>

namespace keelson::wire {
namespace {

constexpr int gzip_window_bits = 16 + MAX_WBITS;
constexpr uInt inflated_piece_bytes = 64U << 10U;

Bytef* zlib_bytes(char* text) {
  return reinterpret_cast<Bytef*>(text);  // NOLINT(*-reinterpret-cast): char to unsigned char.
}

}  // namespace

Inflater::Inflater() : stream_(std::make_unique<z_stream>()) {
  if (inflateInit2(stream_.get(), gzip_window_bits) != Z_OK) throw std::bad_alloc{};
}

Inflater::~Inflater() { inflateEnd(stream_.get()); }

Result<void> Inflater::inflate(std::string& out) {
  if (complete_ && input_.empty()) return {};
  const std::size_t had = out.size();
  out.resize(had + inflated_piece_bytes);
  stream_->next_in = zlib_bytes(input_.data());
  stream_->avail_in = static_cast<uInt>(input_.size());
  stream_->next_out = zlib_bytes(out.data() + had);
  stream_->avail_out = inflated_piece_bytes;
  int outcome = Z_OK;
  do {  // One body may hold several gzip members.
    if (complete_) inflateReset(stream_.get());
    outcome = ::inflate(stream_.get(), Z_SYNC_FLUSH);
    complete_ = outcome == Z_STREAM_END;
  } while (complete_ && stream_->avail_in > 0 && stream_->avail_out > 0);
  out.resize(out.size() - stream_->avail_out);
  input_.erase(0, input_.size() - stream_->avail_in);
  if (outcome == Z_OK || outcome == Z_STREAM_END || outcome == Z_BUF_ERROR) return {};
  return Error{Errc::malformed, "the body is not valid gzip"};
}

}  // namespace keelson::wire
