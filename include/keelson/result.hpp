#pragma once
#include <keelson/detail/compiler.hpp>

#include <boost/system/result.hpp>

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace keelson {

/// What kind of failure an `Error` is. Later releases may add values.
enum class Errc : std::uint8_t {
  failed,             ///< Anything that has no better code.
  bad_input,          ///< A file, setting or argument is wrong; nothing was sent.
  malformed,          ///< A reply or an object could not be decoded.
  cancelled,          ///< A cancelled write may still have landed.
  timed_out,          ///< A write that timed out may still have landed.
  unreachable,        ///< No connection could be made, so nothing was sent.
  disconnected,       ///< The connection broke after the request was sent.
  not_leader,         ///< The write was not started, because the lease may have lapsed.
  unknown_kind,       ///< The cluster does not serve this kind, or not yet.
  unauthorized,       ///< 401
  forbidden,          ///< 403
  not_found,          ///< 404
  already_exists,     ///< 409 on a name that is taken.
  conflict,           ///< 409 on a stale version or a contested field.
  expired,            ///< 410
  invalid,            ///< 400, 413, 415, 422: the server refuses this content.
  throttled,          ///< 429
  server_error,       ///< 5xx
  disruption_budget,  ///< 429 on an eviction that a PodDisruptionBudget forbids for now.
};

/// The enumerator's own name, such as "not_found".
[[nodiscard]] std::string_view to_string(Errc code);

/// One entry of a Kubernetes Status's `details.causes`.
struct ErrorCause {
  std::string reason;
  std::string field;
  std::string message;
};

/// A failure as a value. Exceptions are for bugs.
struct Error {
  Error() = default;
  Error(Errc kind, std::string cause) : code(kind), message(std::move(cause)) {}

  Errc code = Errc::failed;
  std::string message;  ///< The cause, in the server's words where it gave any.
  std::string doing;    ///< What was being attempted, outermost first.
  int http_status = 0;  ///< 0 when no response arrived.
  std::string reason;   ///< The Status's `reason`, such as "AlreadyExists".
  std::vector<ErrorCause> causes;
  bool terminal = false;  ///< Retrying cannot help: a controller reports it and awaits a change.

  /// A copy that also says what was being attempted, or where: "reading ca.crt", "a.yaml:7".
  [[nodiscard]] Error during(std::string_view what) const;
  /// A copy marked `terminal`.
  [[nodiscard]] Error permanent() const;
  /// "doing: message". It may quote the cluster's text: see `printable` in text.hpp.
  [[nodiscard]] std::string text() const;
};

std::ostream& operator<<(std::ostream& out, const Error& error);

/// What `Result::value()` does when there is none: throws `std::runtime_error` with the text.
[[noreturn]] void throw_exception_from_error(const Error& error, const boost::source_location&);

/// A value or an `Error`. `Result<void>{}` is success.
template <class T>
class [[nodiscard]] Result : public boost::system::result<T, Error> {
 public:
  using boost::system::result<T, Error>::result;

  /// Whether this holds an error with the given code.
  [[nodiscard]] bool is(Errc code) const { return this->has_error() && this->error().code == code; }
};

/// "ok", or the error. Boost's own needs a printable `T`, without which `CHECK(result)` in a test
/// would not compile.
template <class T>
std::ostream& operator<<(std::ostream& out, const Result<T>& result) {
  return out << (result ? Error{Errc::failed, "ok"} : result.error());
}

/// Prints the error as one line on stderr and returns the process exit code that fits it: 2 for
/// `bad_input`, 3 for `timed_out`, 4 when the cluster is out of reach or refuses, otherwise 1.
[[nodiscard]] int exit_with(const Error& error);

}  // namespace keelson
