#pragma once
#include <keelson/result.hpp>

#include <memory>
#include <string>

struct z_stream_s;

namespace keelson::wire {

/// Inflates gzip a bounded piece at a time, however far the input would expand.
class Inflater {
 public:
  Inflater();
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater();

  /// Where compressed bytes are to be appended.
  [[nodiscard]] std::string& input() { return input_; }
  /// Appends the next piece to `out`; none means that more input is needed. Errors: `malformed`.
  [[nodiscard]] Result<void> inflate(std::string& out);
  /// Whether the input so far ends where a gzip stream may end.
  [[nodiscard]] bool complete() const { return complete_; }

 private:
  std::unique_ptr<z_stream_s> stream_;
  std::string input_;
  bool complete_ = true;
};

}  // namespace keelson::wire
