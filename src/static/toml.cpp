// Debian has toml++ only as a shared library, whose code is all in these headers.

#undef TOML_SHARED_LIB
#define TOML_IMPLEMENTATION
#include <toml++/toml.h>
