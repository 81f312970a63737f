#include <keelson/result.hpp>
#include <keelson/text.hpp>

#include <iostream>
#include <stdexcept>

namespace keelson {

std::string_view to_string(Errc code) {
  switch (code) {
    case Errc::failed: return "failed";
    case Errc::bad_input: return "bad_input";
    case Errc::malformed: return "malformed";
    case Errc::cancelled: return "cancelled";
    case Errc::timed_out: return "timed_out";
    case Errc::unreachable: return "unreachable";
    case Errc::disconnected: return "disconnected";
    case Errc::not_leader: return "not_leader";
    case Errc::unknown_kind: return "unknown_kind";
    case Errc::unauthorized: return "unauthorized";
    case Errc::forbidden: return "forbidden";
    case Errc::not_found: return "not_found";
    case Errc::already_exists: return "already_exists";
    case Errc::conflict: return "conflict";
    case Errc::expired: return "expired";
    case Errc::invalid: return "invalid";
    case Errc::throttled: return "throttled";
    case Errc::server_error: return "server_error";
    case Errc::disruption_budget: return "disruption_budget";
  }
  return "failed";
}

Error Error::during(std::string_view what) const {
  Error copy = *this;
  copy.doing = what;
  if (!doing.empty()) copy.doing.append(": ").append(doing);
  return copy;
}

Error Error::permanent() const {
  Error copy = *this;
  copy.terminal = true;
  return copy;
}

std::string Error::text() const { return doing.empty() ? message : doing + ": " + message; }

std::ostream& operator<<(std::ostream& out, const Error& error) {
  return out << printable(error.text());
}

void throw_exception_from_error(const Error& error, const boost::source_location& /*where*/) {
  throw std::runtime_error{error.text()};
}

int exit_with(const Error& error) {
  std::cerr << "error: " << error << '\n';
  switch (error.code) {
    case Errc::bad_input: return 2;
    case Errc::timed_out: return 3;
    case Errc::unreachable:
    case Errc::disconnected:
    case Errc::unauthorized:
    case Errc::forbidden:
    case Errc::throttled:
    case Errc::disruption_budget:
    case Errc::server_error: return 4;
    default: return 1;
  }
}

}  // namespace keelson
