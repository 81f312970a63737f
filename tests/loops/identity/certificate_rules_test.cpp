#include <keelson/testkit/runner.hpp>

#include "identity_support/attestation.hpp"
#include "loops/certificate_signer/terms.hpp"
#include "loops/gke_service_approvers/decision.hpp"
#include "loops/node_certificate_approver/gce_rules.hpp"
#include "loops/node_certificate_approver/resolver.hpp"

namespace keelson::test::certificate_rules {
namespace {

using namespace std::chrono_literals;
using namespace loops::certificates;
using namespace loops::node_approver;

GceFlow flow_of(const CsrSpec& spec) { return gce_flow_of(spec, parsed(spec)); }
IpAddress address(std::string_view text) { return IpAddress::parse(text).value(); }

TEST_CASE(
    "a client request with a second organization, a name, another usage or a node as its user fits "
    "no flow",
    "[node-approver]") {
  const CsrSpec plain = client_spec(request_pem(node_subject("n1")), "kubelet");
  CHECK(flow_of(plain) == GceFlow::legacy_client);
  const Pairs two{{"O", "system:nodes"}, {"O", "system:masters"}, {"CN", "system:node:n1"}};
  CHECK(flow_of(client_spec(request_pem(two), "kubelet")) == GceFlow::none);
  CHECK(flow_of(client_spec(request_pem(node_subject("n1"), alt_names("DNS:n1")), "kubelet")) ==
        GceFlow::none);
  CHECK(flow_of(client_spec(plain.request.value, "system:node:n1")) == GceFlow::none);
  CsrSpec greedy = plain;
  greedy.usages.emplace_back("server auth");
  CHECK(flow_of(greedy) == GceFlow::none);
}

TEST_CASE("a serving request whose last common name is another node's fits no flow",
          "[node-approver]") {
  CsrSpec spec = serving_spec("n1", "IP:10.0.0.1");
  CHECK(flow_of(spec) == GceFlow::serving);
  spec.request.value =
      request_pem({{"O", "system:nodes"}, {"CN", "system:node:n1"}, {"CN", "system:node:n2"}},
                  alt_names("IP:10.0.0.1"));
  CHECK(flow_of(spec) == GceFlow::none);
}

TEST_CASE("an attested request with a block missing or text after the last fits no flow",
          "[node-approver]") {
  const CsrSpec whole = Attested{"n1"}.spec();
  CHECK(flow_of(whole) == GceFlow::attested_client);
  CHECK(flow_of(client_spec(whole.request.value + "text", whole.username)) == GceFlow::none);
  for (const std::string_view missing : {identity_block, attestation_block, signature_block}) {
    std::string text;
    for (const auto& block : pki::read_pem(whole.request.value).blocks) {
      if (block.type != missing) text += pki::write_pem(block.type, block.bytes);
    }
    CHECK(flow_of(client_spec(text, whole.username)) == GceFlow::none);
  }
}

TEST_CASE("an attestation with a flipped bit, for another key or for an RSA key is refused",
          "[node-approver]") {
  Attested attested{"n1"};
  std::string tpm_key = public_pem(rsa_key());
  REQUIRE(check_attestation(parsed(attested.spec()), tpm_key).has_value());
  std::string reason;
  SECTION("a flipped bit") {
    attested.signature[9] = static_cast<char>(attested.signature[9] ^ 1);
    reason = "the attestation is not signed by the VM's TPM";
  }
  SECTION("another key") {
    attested.request = request_pem(node_subject("n1"));
    reason = "the attestation is for another key";
  }
  SECTION("another name algorithm") {
    attested.data[attested.data.size() - 35] = '\x04';
    attested.attest(attested.data);
    reason = "the attestation is for another key";
  }
  SECTION("an RSA key") {
    attested.request = request_pem(node_subject("n1"), {}, rsa_key());
    reason = "the key is not ECDSA on a NIST curve";
  }
  SECTION("a TPM key that is not RSA") {
    tpm_key = public_pem(new_key());
    reason = "not an RSA public key in PEM form";
  }
  CHECK(error_of(check_attestation(parsed(attested.spec()), tpm_key)).message == reason);
}

TEST_CASE("a domain-scoped project and any spelling of an IPv6 address match their VM",
          "[node-approver]") {
  const auto vm = must(from_text<cloud::Instance>(R"({"networkInterfaces": [
      {"ipv6Address": "FD00:0:0:0::0001", "ipv6AccessConfigs": [{"externalIpv6": "2001:db8:0::2"}]}]})"));
  const auto names =
      parsed(serving_spec("n1", "DNS:n1.c.p.example.com.internal,IP:fd00::1,IP:2001:db8::2")).names;
  CHECK(instance_names_breach(names, {"example.com:p", "z", "n1"}, vm) == Breach{});
  CHECK(instance_names_breach(names, {"p", "z", "n1"}, vm).has_value());
  CHECK(instance_names_breach({}, {"a:b:c", "z", "n1"}, vm).has_value());
}

TEST_CASE("by instance id, only a Node that records another VM or has none is stale",
          "[node-approver]") {
  const cloud::Instance vm{.id = cloud::InstanceId{7}};
  const auto stale = [](const std::string& recorded, const cloud::Instance* found) {
    const Node node{
        .metadata = {.annotations = {{std::string{cloud::instance_id_annotation}, recorded}}}};
    return is_stale(node, found, StaleRule::by_instance_id);
  };
  CHECK(must(stale("8", &vm)));
  CHECK(must(stale("7", nullptr)));
  CHECK_FALSE(must(stale("7", &vm)));
  CHECK_FALSE(must(stale("", &vm)));
  const cloud::Instance nameless;
  CHECK(stale("7", &nameless).is(Errc::malformed));
}

ServingRules example_rules() {
  return {.ranges = {must(parse_serving_range("10.0.0.0/16"))},
          .names = must(parse_name_pattern(R"(n\d+|n\d+\.example\.com)"))};
}

TEST_CASE("a node may not ask for a longer name, two names or an address outside the ranges",
          "[node-approver]") {
  const auto breach = [](const CsrSpec& spec) {
    return serving_breach(spec, parsed(spec), example_rules()).value_or("");
  };
  const Pairs rows{
      {"DNS:n1.example.com,IP:10.0.0.1", ""},
      {"DNS:n1", ""},
      {"DNS:n10.example.com", "n10.example.com is not a name of node n1"},
      {"DNS:n1,DNS:n1.example.com", "2 DNS names were asked for, and the limit is 1"},
      {"IP:10.1.0.1", "10.1.0.1 is outside the allowed ranges"},
      {"DNS:n1.example.com.evil", "n1.example.com.evil does not match the allowed pattern"},
      {"DNS:n1.*", "n1.* is not a host name"},
      {"DNS:n1,email:a@b", "email and URI alternative names are not allowed"}};
  for (const auto& [names, expected] : rows) CHECK(breach(serving_spec("n1", names)) == expected);

  CsrSpec spec = serving_spec("n1", "DNS:n1");
  spec.expiration_seconds = 31'708'801;
  CHECK(breach(spec).starts_with("expirationSeconds is above the limit"));
  spec.username = "system:node:n2";
  CHECK(breach(spec).starts_with("only the node that the subject names"));
  CHECK(parse_name_pattern("(").is(Errc::bad_input));
  for (const char* range : {"10.0.0.0", "::ffff:10.0.0.0/8"}) {
    CHECK(parse_serving_range(range).is(Errc::bad_input));
  }
}

TEST_CASE("case and one final dot do not make another name", "[node-approver]") {
  const auto breach = [](const std::string& node, const std::string& names,
                         const std::string& pattern = R"(n\d+\.example\.com)") {
    ServingRules rules = example_rules();
    rules.names = must(parse_name_pattern(pattern));
    const CsrSpec spec = serving_spec(node, names);
    return serving_breach(spec, parsed(spec), rules).value_or("");
  };
  const Pairs rows{{"DNS:N1.EXAMPLE.com", ""},
                   {"DNS:n1.example.com.", ""},
                   {"DNS:n1.example.com,DNS:N1.example.com.", ""},
                   {"DNS:n1.example.com..", "n1.example.com. is not a host name"},
                   {"DNS:N2.example.com.", "n2.example.com is not a name of node n1"}};
  for (const auto& [names, expected] : rows) CHECK(breach("n1", names) == expected);
  CHECK(breach("N1", "DNS:N1.example.com") == "n1.example.com is not a name of node N1");
  for (const char* pattern : {R"(N\d\.Example\.COM)", R"(n1\.example\.com\.)", "^(n1.*[.])$"}) {
    CHECK(breach("n1", "DNS:n1.example.com", pattern).empty());
  }
  CHECK(breach("n1", "DNS:n1.", R"(n1\..*)") == "n1 does not match the allowed pattern");

  Reserved reserved;
  reserved.add("api.example.com");
  for (const char* name :
       {"LocalHost", "localhost.", "Kubernetes.", "kubernetes.DEFAULT.svc", "API.example.com."}) {
    CHECK(reserved_breach({.dns = {name}}, reserved).has_value());
  }

  const cloud::InstanceRef where{"p", "z", "n1"};
  CHECK(instance_names_breach({.dns = {"N1.", "n1.Z.c.P.internal."}}, where, {}) == Breach{});
  CHECK(instance_names_breach({.dns = {"N2."}}, where, {}).has_value());
  CHECK(instance_names_breach({.dns = {"n1.."}}, where, {}).has_value());
}

TEST_CASE("the API server's names are reserved, and DNS must agree with a request",
          "[node-approver]") {
  Reserved reserved;
  reserved.add("API.example.com.");
  for (const char* name :
       {"kubernetes", "kubernetes.default.svc.cluster.local", "api.example.com"}) {
    CHECK(reserved_breach({.dns = {name}}, reserved).has_value());
  }
  CHECK(reserved_breach({.dns = {"kubernetes-1"}}, reserved) == Breach{});

  const auto breach = [](std::vector<IpAddress> answers) {
    return resolution_breach({.dns = {"n1"}, .addresses = {address("10.0.0.1")}},
                             {{"n1", std::move(answers)}}, example_rules());
  };
  CHECK(breach({address("10.0.0.2"), address("10.0.0.1")}) == Breach{});
  CHECK(breach({}) == "n1 does not resolve");
  CHECK(breach({address("10.0.0.2")}) == "none of the DNS names resolves to 10.0.0.1");
  CHECK(breach({address("10.9.0.1")}) == "n1 resolves to 10.9.0.1, outside the allowed ranges");

  const auto local = must(testkit::Runner{}.run(resolve_all({"localhost"}, testkit::patience)));
  CHECK(local.at(0).addresses.at(0).is_loopback());
}

TEST_CASE("istiod is approved only for its own services, from its own accounts", "[gke-services]") {
  const auto decide = [](const std::string& account, const std::string& names,
                         const Pairs& subject = {}) {
    return loops::gke_services::decide_istiod(spec_of(
        "", {"key encipherment", "digital signature", "server auth"},
        request_pem(subject, alt_names(names)), "system:serviceaccount:istio-system:" + account));
  };
  CHECK(decide("istiod-canary", "DNS:istiod-canary.istio-system.svc") == Verdict::approve(""));
  CHECK(decide("istiod", "DNS:istio-pilot.istio-system.svc") == Verdict::approve(""));
  CHECK(decide("istiod", "DNS:Istiod.ISTIO-system.svc.") == Verdict::approve(""));
  CHECK(decide("istiod", "IP:10.0.0.1") == Verdict::deny("disallowed sans requested"));
  CHECK(decide("istiod", "", {{"CN", "admin"}}) == Verdict::deny("bad common name"));
  CHECK(decide("istiodx", "") == Verdict::deny("permission denied"));
  for (const std::string name :
       {"istiod.istio-system.svc.cluster.local", "istiod-a.b.istio-system.svc",
        "istiod-.istio-system.svc", "istiod.default.svc", "istiod.istio-system.svc.."}) {
    CHECK(decide("istiod", "DNS:" + name) == Verdict::deny("bad dns name"));
  }
}

TEST_CASE("the identity service may have addresses, but no other usage, requester or name",
          "[gke-services]") {
  using loops::gke_services::decide_oidc;
  const std::string user = "system:serviceaccount:anthos-identity-service:gke-oidc-operator";
  const std::vector<std::string> usages{"client auth", "server auth"};
  const std::string good = request_pem(
      {},
      alt_names("IP:10.0.0.1,DNS:gke-oidc-envoy.kube-system.svc,DNS:GKE-oidc.kube-system.svc."));
  CHECK(decide_oidc(spec_of("", usages, good, user)) == Verdict::approve(""));
  CHECK(decide_oidc(spec_of("", {"client auth", "server auth", "digital signature"}, good, user)) ==
        Verdict::deny("disallowed usages requested"));
  CHECK(decide_oidc(spec_of("", usages, "x", user)) == Verdict::deny("unable to parse csr"));
  CHECK(decide_oidc(spec_of("", usages, good, "x")) ==
        Verdict::deny("permission denied, disallowed requester"));
  CHECK(decide_oidc(spec_of("", usages, request_pem({}, alt_names("DNS:dns.kube-system.svc")),
                            user)) == Verdict::deny("bad dns name"));
}

TEST_CASE("expirationSeconds shortens a certificate and never lengthens it", "[signer]") {
  const auto span = [](std::optional<std::int32_t> asked) {
    const auto terms =
        loops::signer::terms_for({.expiration_seconds = asked}, 240h, WallTime{1000h});
    CHECK(terms.not_before == WallTime{1000h - 5min});
    return terms.not_after - terms.not_before;
  };
  CHECK(span(3600) == 1h + 5min);
  CHECK(span(28800) == 8h);
  CHECK(span(2'000'000'000) == 240h);
  CHECK(span(std::nullopt) == 240h);
  CHECK(span(1) == 15min);
}

}  // namespace
}  // namespace keelson::test::certificate_rules
