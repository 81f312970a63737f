// The statically linked keelson. It must load nothing of the system that it runs on: a module there
// was built for another C library or OpenSSL than the one in here.

#include <nss.h>
#include <openssl/crypto.h>

#include "app/cli/command_line.hpp"

int main(int argc, char** argv) {
  // These two are built in. nsswitch.conf may name others, such as mdns4_minimal or resolve.
  __nss_configure_lookup("hosts", "files dns");
  // The system's openssl.cnf may name providers and engines.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
  return keelson::app::run_command_line({argv, argv + argc});
}
