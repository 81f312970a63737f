#include <keelson/key.hpp>

#include <ostream>

namespace keelson {

std::string Key::text() const { return ns.empty() ? name : ns + '/' + name; }

Kind::Kind(std::string_view api_version, std::string_view kind) : name(kind) {
  const std::size_t slash = api_version.find('/');
  if (slash != std::string_view::npos) group = api_version.substr(0, slash);
  version = api_version.substr(slash + 1);
}

std::string Kind::api_version() const { return group.empty() ? version : group + '/' + version; }

std::string Kind::text() const { return group.empty() ? name : name + '.' + group; }

std::size_t hash_key(std::string_view ns, std::string_view name) {
  const std::hash<std::string_view> hash;
  return (hash(ns) * 31) + hash(name);
}

std::ostream& operator<<(std::ostream& out, const Key& key) { return out << key.text(); }

std::ostream& operator<<(std::ostream& out, const Kind& kind) { return out << kind.text(); }

}  // namespace keelson
