#pragma once
#include "model/entry/entry_schema.hpp"

#include <memory>
#include <string_view>

namespace keelson::detail {

/// `text` as an LZ4 block that refers back to `sample`. Like `Dictionary::compress`, it gives a
/// view that lasts until this thread's next call of either.
[[nodiscard]] std::string_view compress_against(std::string_view sample, std::string_view text);

/// Sample objects of one kind. It takes in those that it compresses badly, until it is full.
class Dictionary {
 public:
  explicit Dictionary(Ref<EntryFormat> format);
  Dictionary(Dictionary&&) noexcept;
  Dictionary& operator=(Dictionary&&) noexcept;
  ~Dictionary();

  /// Against the schema as it is after this call.
  [[nodiscard]] std::string_view compress(std::string_view text);
  [[nodiscard]] const Ref<EntrySchema>& schema() const { return schema_; }

 private:
  struct Index;
  [[nodiscard]] std::string_view squeeze(std::string_view text) const;
  void learn(std::string_view text);

  Ref<EntrySchema> schema_;
  std::unique_ptr<Index> index_;  // Made once it has been used often enough to pay.
  std::size_t lessons_ = 0;
  std::size_t uses_ = 0;
};

}  // namespace keelson::detail
