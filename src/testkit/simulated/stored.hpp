#pragma once
#include <keelson/json.hpp>
#include <keelson/key.hpp>

#include <cstdint>
#include <string>

namespace keelson::testkit::simulated {

/// One version of an object, as pieces of JSON text. Versions share the pieces that did not change,
/// so history is cheap, a write parses only what it touches, and sending one is a copy.
struct Stored {
  Key key;
  std::uint64_t version = 0;
  std::string metadata;             ///< An object, without resourceVersion and managedFields.
  Ref<std::string> managed_fields;  ///< A list, or null.
  Ref<std::string> body;            ///< An object of the members not named here, or null.
  Ref<std::string> status;          ///< Or null.
};

/// How objects are written out for one request.
class Form {
 public:
  /// With no kind and apiVersion, as the items of a built-in kind's list are.
  Form() = default;
  explicit Form(const Kind& kind);
  [[nodiscard]] static Form metadata_only();

  void append(std::string& out, const Stored& object) const;
  [[nodiscard]] std::string text(const Stored& object) const;
  /// `{"kind":…,"apiVersion":…,`
  [[nodiscard]] const std::string& opening() const { return opening_; }

 private:
  std::string opening_ = "{";
  bool whole_ = true;
};

/// The object without its kind. Throws if it is beyond `limits`.
[[nodiscard]] Json whole_json(const Stored& object);
/// `{"metadata":…}` without managedFields, which costs far less.
[[nodiscard]] Json metadata_json(const Stored& object);

}  // namespace keelson::testkit::simulated
