#include "environment.hpp"

#include <cstdlib>
#include <string>

namespace keelson::test {

void isolate_environment() {
  // Nothing listens on the discard port, so a forgotten mock fails at once and stays on loopback.
  ::setenv("GCE_METADATA_HOST", "127.0.0.1:9", 1);
  ::setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", "http://127.0.0.1:9", 1);

  // The control plane's programs are cached under the real home, and ~/.kube/config is too.
  if (const char* home = std::getenv("HOME")) {
    ::setenv("KEELSON_CACHE", (std::string{home} + "/.cache/keelson").c_str(), 0);
  }
  ::setenv("HOME", "/nonexistent", 1);

  for (const char* name : {"KUBECONFIG", "KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT",
                           "POD_NAMESPACE", "GOOGLE_APPLICATION_CREDENTIALS", "HTTPS_PROXY",
                           "https_proxy", "HTTP_PROXY", "http_proxy", "NO_PROXY", "no_proxy"}) {
    ::unsetenv(name);
  }
}

}  // namespace keelson::test
