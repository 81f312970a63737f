#include "app/view/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>

namespace keelson::app {

std::optional<detail::Screen> output_screen() {
  const auto variable = [](const char* name) -> std::string_view {
    const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets any.
    return value == nullptr ? "" : value;
  };
  if (::isatty(STDOUT_FILENO) == 0 || variable("TERM") == "dumb") return std::nullopt;
  detail::Screen screen{.colour = variable("NO_COLOR").empty()};
  winsize size{};
  // NOLINTNEXTLINE(*-vararg): there is no other way to ask.
  if (::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 && size.ws_row > 0) {
    screen.columns = size.ws_col;
    screen.lines = size.ws_row;
  }
  return screen;
}

Result<void> print_result(std::string_view text) {
  if (std::cout << text << std::flush) return {};
  return Error{Errc::failed, "the output could not be written"};
}

}  // namespace keelson::app
