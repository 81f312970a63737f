#include <keelson/kubedns.hpp>
#include <keelson/text.hpp>
#include "support/check.hpp"
#include "support/paths.hpp"

namespace keelson::test::kubedns {
namespace {

Result<Json> complete(const std::string& spec, const std::string& version = "v1alpha2") {
  return complete_kube_dns({json(R"({"kind":"Cluster","apiVersion":"kops.k8s.io/)" + version +
                                 R"(","spec":{)" + spec + "}}")});
}

Result<Json> with_services(const std::string& range) {
  return complete(R"("serviceClusterIPRange":")" + range + '"');
}

TEST_CASE("kOps's own results are matched, and are a fixed point", "[kubedns]") {
  const auto file = upstream_data("kops/cases.json");
  if (!file) return;
  const Json cases = json(must(read_text_file(*file)));
  REQUIRE(cases.as_array().size() == 15);
  for (const Json& each : cases.as_array()) {
    CAPTURE(each.at("name"));
    Object cluster{each.at("cluster")};
    if (find_at(each, "/expected/error") != nullptr) {
      CHECK(complete_kube_dns(cluster).is(Errc::bad_input));
      continue;
    }
    CHECK(must(complete_kube_dns(cluster)) == each.at("expected"));
    cluster.json.at("spec").as_object()["kubeDNS"] = each.at("expected");
    CHECK(must(complete_kube_dns(cluster)) == each.at("expected"));
  }
}

TEST_CASE("an empty spec gets every default, and no address for a cache that is off", "[kubedns]") {
  const Json expected = json(R"({"cacheMaxSize":1000,"cacheMaxConcurrent":150,
    "domain":"cluster.local","serverIP":"100.64.0.10","memoryRequest":"70Mi","cpuRequest":"100m",
    "memoryLimit":"170Mi","nodeLocalDNS":{"enabled":false,"memoryRequest":"5Mi","cpuRequest":"25m",
    "image":"registry.k8s.io/dns/k8s-dns-node-cache:1.22.20"}})");
  CHECK(must(complete("")) == expected);
  CHECK(must(complete("", "v1alpha3")) == expected);
  CHECK(must(complete(R"("kubeDNS":)" + to_text(expected))) == expected);
  CHECK(must(complete(R"("cloudProvider":"","nonMasqueradeCIDR":null,"clusterDNSDomain":"",
    "kubeDNS":{"cacheMaxSize":0,"domain":"","provider":null,"cpuRequest":0,"memoryLimit":"0Mi",
    "memoryRequest":"-0","nodeLocalDNS":{"localIP":null,"image":null,"cpuRequest":"0.0e3"}})")) ==
        expected);
}

TEST_CASE("what the user set stays as it was written", "[kubedns]") {
  const std::string given = R"({"cacheMaxSize":-1,"cacheMaxConcurrent":2,"domain":"d",
    "serverIP":"1.1.1.1","memoryRequest":"1024Mi","cpuRequest":1,"memoryLimit":"1e-30",
    "upstreamNameservers":[],"stubDomains":{"a":["b"]},"affinity":{"x":null},"replicas":2,
    "nodeLocalDNS":{"enabled":true,"image":"","localIP":"l","forwardToKubeDNS":true,
    "memoryRequest":"1","cpuRequest":"2","podAnnotations":{}}})";
  CHECK(must(complete(R"("serviceClusterIPRange":"junk","kubeDNS":)" + given)) == json(given));
}

TEST_CASE("the server is the tenth address of the service range", "[kubedns]") {
  const std::vector<std::pair<std::string, std::string>> rows{
      {"10.96.5.7/12", "10.96.0.10"},
      {"10.0.0.16/28", "10.0.0.26"},
      {"1.2.3.4/0", "0.0.0.10"},
      {"::ffff:10.0.0.0/112", "10.0.0.10"},
      {"fd00:0:0:1:0:0:1:0/112", "fd00::1:0:0:1:a"},
      {"FD00:0:1:1:1:1:1:00F0/124", "fd00:0:1:1:1:1:1:fa"},
      {"1:0:0:1:0:0:0:0/64", "1:0:0:1::a"},
      {"::1:0/112", "::1:a"},
  };
  for (const auto& [range, address] : rows) {
    CHECK(string_at(must(with_services(range)), "/serverIP") == address);
  }
}

TEST_CASE("a service range that is malformed or too small is an error", "[kubedns]") {
  for (const char* range :
       {"junk", "10.0.0.0", "10.0.0.0/", "10.0.0.0/33", "10.0.0.0/+8", "010.0.0.0/8", "10.0.0/8",
        "10.0.0.0/8 ", "10.0.0.0\\u0000/8", "fe80::%eth0/64", "::/129", "10.0.0.248/29",
        "255.255.255.252/30", "fd00::/125", "ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff/128"}) {
    CAPTURE(range);
    CHECK(error_of(with_services(range)).doing == "spec.serviceClusterIPRange");
  }
}

TEST_CASE("the non-masquerade range alone decides the address family", "[kubedns]") {
  const auto local_and_server = [](const std::string& ranges) {
    const Json result = must(complete(ranges + R"(,"kubeDNS":{"nodeLocalDNS":{"enabled":true}})"));
    CHECK(result.at_pointer("/nodeLocalDNS/forwardToKubeDNS") == false);
    return std::string{string_at(result, "/nodeLocalDNS/localIP")} + " " +
           std::string{string_at(result, "/serverIP")};
  };
  CHECK(local_and_server(R"("nonMasqueradeCIDR":"::/0")") == "fd00:90de:d95::1 fd00:5e4f:ce::a");
  CHECK(local_and_server(R"("nonMasqueradeCIDR":"10.0.0.1/32")") == "169.254.20.10 100.64.0.10");
  CHECK(local_and_server(R"("nonMasqueradeCIDR":"::ffff:10.0.0.0/104")") ==
        "169.254.20.10 100.64.0.10");
  CHECK(local_and_server(R"("serviceClusterIPRange":"fd00::/108")") == "169.254.20.10 fd00::a");
}

TEST_CASE("only an IPv6 cluster on AWS gets an upstream name server", "[kubedns]") {
  const auto upstream = [](const std::string& spec, const std::string& version) {
    return std::string{string_at(must(complete(spec, version)), "/upstreamNameservers/0")};
  };
  const std::string six = R"("nonMasqueradeCIDR":"::/0")";
  const std::string none = R"(,"kubeDNS":{"upstreamNameservers":[]})";
  CHECK(upstream(R"("cloudProvider":"aws",)" + six + none, "v1alpha2") == "fd00:ec2::253");
  CHECK(upstream(R"("cloudProvider":"gce",)" + six, "v1alpha2").empty());
  CHECK(upstream(R"("cloudProvider":"aws")", "v1alpha2").empty());
  const std::string nested = R"(,"networking":{)" + six + "}";
  CHECK(upstream(R"("cloudProvider":{"gce":{},"aws":{}})" + nested, "v1alpha3") == "fd00:ec2::253");
  CHECK(upstream(R"("cloudProvider":{"aws":null,"do":{}})" + nested, "v1alpha3").empty());
}

TEST_CASE("an error names the field", "[kubedns]") {
  const std::vector<std::array<std::string, 3>> rows{
      {R"("kubeDNS":{"memoryLimit":"lots"})", "v1alpha2", "spec.kubeDNS.memoryLimit"},
      {R"("kubeDNS":{"nodeLocalDNS":{"cpuRequest":""}})", "v1alpha2",
       "spec.kubeDNS.nodeLocalDNS.cpuRequest"},
      {R"("kubeDNS":{"cacheMaxSize":"1"})", "v1alpha2", "spec.kubeDNS.cacheMaxSize"},
      {R"("kubeDNS":[])", "v1alpha2", "spec.kubeDNS"},
      {R"("cloudProvider":"do")", "v1alpha2", "spec.cloudProvider"},
      {R"("cloudProvider":"aws")", "v1alpha3", "spec.cloudProvider"},
      {R"("nonMasqueradeCIDR":"junk")", "v1alpha2", "spec.nonMasqueradeCIDR"},
      {R"("networking":{"nonMasqueradeCIDR":1})", "v1alpha3", "spec.networking.nonMasqueradeCIDR"},
      {R"("networking":"cni")", "v1alpha3", "spec.networking"},
      {"", "v1alpha1", "apiVersion"},
  };
  for (const auto& [spec, version, field] : rows) {
    const Error error = error_of(complete(spec, version));
    CHECK(error.doing == field);
    CHECK(error.code == Errc::bad_input);
  }
}

}  // namespace
}  // namespace keelson::test::kubedns
