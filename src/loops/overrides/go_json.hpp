#pragma once
#include <keelson/json.hpp>

#include <string>

namespace keelson::loops::overrides {

/// Appends `value` byte for byte as the API server writes free-form JSON: compact, keys sorted,
/// and with Go's escapes and number forms.
void append_go_json(std::string& out, const Json& value);

}  // namespace keelson::loops::overrides
