#pragma once
#include <string>
#include <string_view>

namespace keelson::bench {

/// The PEM request of that node's kubelet for a client certificate. Its P-256 key is thrown away,
/// so the certificate is of use to nobody.
[[nodiscard]] std::string kubelet_request(std::string_view node);

/// Whether `authority` signed `certificate`. Throws unless that has the request's key and subject.
[[nodiscard]] bool issued_by(std::string_view authority, std::string_view certificate,
                             std::string_view request);

}  // namespace keelson::bench
