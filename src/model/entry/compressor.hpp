#pragma once
#include <keelson/key.hpp>
#include "model/entry/entry_schema.hpp"

#include <memory>
#include <string>
#include <string_view>

namespace keelson::detail {

/// Compresses the objects of one kind against a dictionary that it makes from the first of them.
/// Objects of a kind repeat each other far more than themselves, so this is most of the saving.
class Compressor {
 public:
  explicit Compressor(std::vector<std::string> pointers);
  Compressor(const Compressor&) = delete;
  Compressor& operator=(const Compressor&) = delete;
  ~Compressor();

  /// Appends `text`, compressed against the dictionary as it is after this call, to `out`.
  void compress(std::string_view text, std::string& out);
  [[nodiscard]] const Ref<EntrySchema>& schema() const { return schema_; }

 private:
  struct Tables;
  std::string_view squeeze(std::string_view text);
  void learn(std::string_view text);

  Ref<EntrySchema> schema_;
  std::unique_ptr<Tables> tables_;
  std::string buffer_;
  std::size_t lessons_ = 0;
};

}  // namespace keelson::detail
