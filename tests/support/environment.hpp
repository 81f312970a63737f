#pragma once

namespace keelson::test {

/// Cuts this process and its children off from the user's clusters, proxies and cloud metadata.
void isolate_environment();

}  // namespace keelson::test
