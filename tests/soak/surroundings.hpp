#pragma once
#include <keelson/testkit/certificates.hpp>
#include <keelson/testkit/temp_dir.hpp>

#include "identity_support/mock_google.hpp"
#include "soak/admin.hpp"

namespace keelson::test::soak {

/// Google's side. Its tokens are short-lived, and HMS permits every pair.
class Cloud {
 public:
  static constexpr const char* zone = "europe-west1-b";

  Cloud() {
    google.put(MockGoogle::token_path, R"({"access_token": "vm-token", "expires_in": 60})");
    google.on("/authorize", [](const ServerRequest& request) {
      const JsonObject answer{{"permittedMappings", json(request.body).at("requestedMappings")}};
      return ServerResponse::json(200, to_text(answer));
    });
    google.on("/sync", [this](const ServerRequest& request) {
      const Json sent = json(request.body);
      const std::scoped_lock lock{mutex_};
      synced_[std::string{string_at(sent, "/nodeName")}] = to_text(sent.at("gsaEmails"));
      return ServerResponse::json(200, "");
    });
  }

  void put_vm(const std::string& name, const std::string& labels) {
    google.put(MockGoogle::vm_path(zone, name),
               fmt::format(R"({{"id": "7", "name": "{}", "metadata":
                                {{"items": [{{"key": "kube-labels", "value": "{}"}}]}}}})",
                           name, labels));
  }

  /// The accounts that HMS was last told this node uses, as JSON; empty if it was never told.
  [[nodiscard]] std::string synced(const std::string& node) const {
    const std::scoped_lock lock{mutex_};
    return synced_.contains(node) ? synced_.at(node) : "";
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::string> synced_;

 public:
  MockGoogle google;  ///< Last, since its thread uses the rest.
};

/// The signer's CA in two files, and every CA that has been there.
class SigningAuthority {
 public:
  SigningAuthority() { rotate(); }

  void rotate() {
    const testkit::CertificateAuthority next{fmt::format("signer-{}", certificates.size())};
    certificate_file = dir_.write("ca.crt", next.certificate());
    key_file = dir_.write("ca.key", next.key());
    certificates.push_back(next.certificate());
  }

  std::filesystem::path certificate_file;
  std::filesystem::path key_file;
  std::vector<std::string> certificates;  ///< Oldest first.

 private:
  testkit::TempDir dir_;
};

/// All that the loops work on and with.
struct Surroundings {
  Admin admin;
  Cloud cloud;
  SigningAuthority authority;
};

}  // namespace keelson::test::soak
