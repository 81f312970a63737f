#pragma once
#include <keelson/result.hpp>

#include <stdexcept>
#include <type_traits>

namespace keelson::bench {

/// Ends a run. The benchmark blocks and throws, so that destructors undo whatever it had set up.
class Failure : public std::runtime_error {
 public:
  explicit Failure(const Error& error) : std::runtime_error{error.text()}, code_(error.code) {}
  explicit Failure(const std::string& what) : std::runtime_error{what} {}

  [[nodiscard]] Error error() const { return {code_, what()}; }

 private:
  Errc code_ = Errc::failed;
};

template <class T>
T or_throw(Result<T> result) {
  if (!result) throw Failure{result.error()};
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

}  // namespace keelson::bench
