#pragma once
#include "model/entry/entry_builder.hpp"
#include "support/check.hpp"

namespace keelson::test {

/// The cache entry for a ConfigMap with this metadata, given as the inside of a JSON object.
inline Ref<Entry> entry_with(const std::string& metadata, const std::string& rest = "",
                             std::vector<std::string> pointers = {}) {
  detail::EntryBuilder builder{{.kind = {"v1", "ConfigMap"}, .pointers = std::move(pointers)}};
  const std::string text =
      R"({"metadata":{)" + metadata + "}" + (rest.empty() ? "" : ",") + rest + "}";
  builder.scan_object({text});
  return builder.make();
}

}  // namespace keelson::test
