#pragma once
#include <keelson/json.hpp>
#include <keelson/limits.hpp>
#include "model/entry/scan.hpp"
#include "model/json/json_nesting.hpp"

#include <optional>
#include <string>
#include <string_view>

/// \file
/// Cuts response bodies into documents, wherever the reads happen to fall. Feed a chunk, then call
/// `next` until it gives nothing; a frame is valid until the next call.

namespace keelson::detail {

struct ApiMessage;

/// A stream that has just brought less than this may be going quiet, and gives its buffers back.
inline constexpr std::size_t busy_stream_bytes = std::size_t{16} << 10U;

struct Frame {
  std::string_view text;
  bool oversized = false;  ///< `text` is only the start of it.
  /// Null for JSON. Otherwise `text` is valid protobuf of this message: an item, or an event's
  /// object.
  const ApiMessage* message = nullptr;
  EventKind event = EventKind::added;  ///< Only for protobuf.
  bool unwanted = false;               ///< Likewise. It has then not been validated.
};

/// Joins the parts of a frame that spans chunks, up to a limit.
class FrameBuffer {
 public:
  explicit FrameBuffer(std::size_t limit) : limit_(limit) {}
  void keep(std::string_view part);
  /// The frame that ends with `last`. It is copied only if earlier parts were kept.
  Frame finish(std::string_view last);
  /// After the last frame of a chunk of this size.
  void rest(std::size_t chunk_bytes);

 private:
  std::size_t limit_;
  std::string kept_;
  bool open_ = false;
  bool oversized_ = false;
};

class Framer {
 public:
  Framer() = default;
  Framer(const Framer&) = delete;
  Framer& operator=(const Framer&) = delete;
  virtual ~Framer() = default;

  virtual void feed(std::string_view chunk) = 0;
  virtual std::optional<Frame> next() = 0;

  /// Why no more frames will come. Only protobuf has such faults, since it cannot be read past one.
  std::optional<Error> fault;
  NamespaceFilter wanted;  ///< For protobuf, which spares the others their validation.
};

/// A watch: one document a line.
class LineFramer final : public Framer {
 public:
  explicit LineFramer(std::size_t limit = limits::object_bytes) : buffer_(limit) {}
  void feed(std::string_view chunk) override { fed_ = (chunk_ = chunk).size(); }
  std::optional<Frame> next() override;

 private:
  FrameBuffer buffer_;
  std::string_view chunk_;
  std::size_t fed_ = 0;
};

struct ListPage {
  std::string resource_version;
  std::string continue_token;
};

class PageFramer : public Framer {
 public:
  /// Once the body has ended. Errors: `malformed` if it was not a whole list.
  [[nodiscard]] virtual Result<ListPage> finish() const = 0;
};

/// A list: the elements of its `items`, which may come before or after its metadata.
class ListFramer final : public PageFramer {
 public:
  explicit ListFramer(std::size_t limit = limits::object_bytes) : buffer_(limit) {}
  void feed(std::string_view chunk) override { chunk_ = chunk; }
  std::optional<Frame> next() override;
  [[nodiscard]] Result<ListPage> finish() const override;

 private:
  enum class Place : std::uint8_t { envelope, between_items, in_item };
  void read_envelope(char letter);

  FrameBuffer buffer_;
  std::string_view chunk_;
  Place place_ = Place::envelope;
  std::string envelope_;  // The list with its items left out.
  JsonNesting outer_;
  JsonNesting item_;
};

}  // namespace keelson::detail
