#include <keelson/version.hpp>

namespace keelson {

std::string_view version() { return KEELSON_VERSION; }

}  // namespace keelson
