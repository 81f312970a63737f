#pragma once
#include <exception>
#include <string>

namespace keelson::test {

/// The message of the exception that `call` throws; empty if it throws none.
template <class Call>
std::string thrown_by(Call call) {
  try {
    call();
  } catch (const std::exception& error) {
    return error.what();
  }
  return {};
}

}  // namespace keelson::test
