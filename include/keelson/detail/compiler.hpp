#pragma once

#if defined(__GNUC__) && !defined(__clang__) && (__GNUC__ * 100 + __GNUC_MINOR__ < 1302)
#error \
    "keelson needs GCC 13.2+ or Clang 19+: older GCC miscompiles ordinary co_await expressions (double frees). On Debian 12, install clang-19 and configure with CXX=clang++-19."
#endif
