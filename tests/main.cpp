#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/catch_session.hpp>
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#endif

#include "support/environment.hpp"

int main(int argc, char** argv) {
  keelson::test::isolate_environment();
  return Catch::Session().run(argc, argv);
}
