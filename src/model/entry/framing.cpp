#include "model/entry/framing.hpp"

#include <keelson/text.hpp>
#include "model/json/plain_json.hpp"

namespace keelson::detail {
namespace {

constexpr std::size_t kept_frame_bytes = std::size_t{256} << 10U;

bool ends_with_items_key(std::string_view text) {
  text = trim(text);
  return text.ends_with(':') && trim(text.substr(0, text.size() - 1)).ends_with(R"("items")");
}

}  // namespace

void FrameBuffer::keep(std::string_view part) {
  if (!open_) {
    if (kept_.capacity() > kept_frame_bytes) std::string{}.swap(kept_);
    kept_.clear();
    oversized_ = false;
    if (part.empty()) return;
    open_ = true;
  }
  const std::size_t room = limit_ - kept_.size();
  oversized_ = oversized_ || part.size() > room;
  kept_ += part.substr(0, room);
}

Frame FrameBuffer::finish(std::string_view last) {
  if (!open_) return {last.substr(0, limit_), last.size() > limit_};
  keep(last);
  open_ = false;
  return {kept_, oversized_};
}

void FrameBuffer::rest(std::size_t chunk_bytes) {
  if (!open_ && chunk_bytes < busy_stream_bytes) std::string{}.swap(kept_);
}

std::optional<Frame> LineFramer::next() {
  for (auto end = chunk_.find('\n'); end != std::string_view::npos; end = chunk_.find('\n')) {
    const Frame line = buffer_.finish(chunk_.substr(0, end));
    chunk_.remove_prefix(end + 1);
    if (!trim(line.text).empty()) return line;
  }
  buffer_.keep(std::exchange(chunk_, {}));
  buffer_.rest(fed_);
  return std::nullopt;
}

void ListFramer::read_envelope(char letter) {
  if (letter == '[' && !outer_.in_string() && outer_.depth() == 1 &&
      ends_with_items_key(envelope_)) {
    place_ = Place::between_items;
  }
  outer_.step(letter);
  if (envelope_.size() <= limits::list_envelope_bytes) envelope_ += letter;
}

std::optional<Frame> ListFramer::next() {
  const auto take_item = [this](std::size_t length) {
    const Frame item = buffer_.finish(chunk_.substr(0, length));
    chunk_.remove_prefix(length);
    place_ = Place::between_items;
    return item;
  };
  while (!chunk_.empty()) {
    const char letter = chunk_.front();
    if (place_ == Place::in_item) {
      const auto end = item_.find_end(chunk_);
      if (!end) break;
      return take_item(*end);
    }
    if (place_ == Place::between_items && letter == '{') {
      if (const std::size_t length = plain_value_length(chunk_)) return take_item(length);
      place_ = Place::in_item;
      continue;
    }
    // Anything else among the items stays in the envelope, where `finish` will object to it.
    if (place_ == Place::between_items && letter == ']') place_ = Place::envelope;
    const bool separator =
        place_ == Place::between_items && (letter == ',' || trim(chunk_.substr(0, 1)).empty());
    if (!separator) read_envelope(letter);
    chunk_.remove_prefix(1);
  }
  buffer_.keep(std::exchange(chunk_, {}));
  return std::nullopt;
}

Result<ListPage> ListFramer::finish() const {
  if (envelope_.size() > limits::list_envelope_bytes) {
    return Error{Errc::malformed,
                 "the list, less its items, is " + larger_than(limits::list_envelope_bytes)};
  }
  const auto list = parse_json(envelope_);
  if (!list) return list.error().during("reading a list");
  // Taking some other reply for an empty list would delete everything from a cache.
  const Json* items = find_at(*list, "/items");
  if (items == nullptr || !(items->is_null() || *items == JsonArray{})) {
    return Error{Errc::malformed, "the reply is not a list of objects"};
  }
  return ListPage{std::string{string_at(*list, "/metadata/resourceVersion")},
                  std::string{string_at(*list, "/metadata/continue")}};
}

}  // namespace keelson::detail
