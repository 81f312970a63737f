#include <keelson/text.hpp>
#include <keelson/yaml.hpp>
#include "net/transport/fixture.hpp"
#include "support/cluster.hpp"

#include <fmt/ranges.h>

/// \file
/// kubectl and the `keelson` command, side by side. Each asks for a Secret that it may not read,
/// and the refusal names the user whom the server saw.

namespace keelson::transport_test {
namespace {

namespace fs = std::filesystem;
using Variables = std::map<std::string, std::optional<std::string>>;
using Wrapper = std::function<std::vector<std::string>(std::vector<std::string>)>;

constexpr const char* nobody = "(no connection)";
constexpr const char* alice = "system:serviceaccount:default:alice";
constexpr const char* bob = "system:serviceaccount:default:bob";

std::string new_token(const std::string& account) {
  std::ignore = cluster().try_kubectl({"create", "serviceaccount", account, "-n", "default"});
  return std::string{trim(cluster().kubectl({"create", "token", account, "-n", "default"}))};
}

/// Refuses like an API server, naming as the user all that says how the request came.
Reply describe_request(ServerRequest request) {
  const auto header = [&](const char* name) {
    return std::string{find_header(request.headers, name).value_or("")};
  };
  const std::string who =
      fmt::format("mock|{}|{}|{}", header("Authorization"), header("Proxy-Authorization"),
                  request.target.substr(0, request.target.rfind("/api")));
  const Json status{{"kind", "Status"},      {"apiVersion", "v1"},
                    {"status", "Failure"},   {"code", 403},
                    {"reason", "Forbidden"}, {"message", "User \"" + who + '"'}};
  co_return ServerResponse{
      .status = 403, .headers = {{"Content-Type", "application/json"}}, .body = to_text(status)};
}

std::string kubeconfig_of(const std::string& user, const std::string& cluster_fields = "@real",
                          const std::string& context = "cluster: c, user: u") {
  return "current-context: m\ncontexts: [{name: m, context: {" + context + "}}]\n" +
         "clusters: [{name: c, cluster: {" + cluster_fields + "}}]\n" +
         "users: [{name: u, user: {" + user + "}}]\n";
}

struct ParityRow {
  std::string name;
  std::string kubeconfig;
  std::string user;
  Variables env;
};

/// A folder that is HOME and holds what the rows name.
struct SideBySide {
  SideBySide() {
    const KeyPair carol = cluster().authority().client("carol");
    dir.write("carol.crt", carol.certificate);
    dir.write("carol.key", carol.key);
    dir.write("ca.crt", cluster().authority().certificate());
    dir.write("alice.token", expand("@alice\n"));
    dir.write("empty", "");
    dir.write("secret.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: x}}");
  }

  [[nodiscard]] std::string expand(std::string text) const {
    for (const auto& [name, value] : words) {
      for (auto at = text.find(name); at != std::string::npos; at = text.find(name)) {
        text.replace(at, name.size(), value);
      }
    }
    return text;
  }

  void shell(const std::string& script) const {
    const Exit exit = run_command({.args = {"sh", "-ec", script},
                                   .env = {{"CA_KEY", cluster().ca_key_file()}},
                                   .directory = dir.path()});
    INFO(exit);
    REQUIRE(exit.code == 0);
  }

  [[nodiscard]] Exit run(bool ours, const Variables& changes = {}) const {
    // Without KUBERNETES_MASTER, a kubectl that finds no server would try localhost:8080.
    Variables env{{"HOME", dir.path()},
                  {"KUBECONFIG", dir / "config"},
                  {"KUBERNETES_MASTER", plain.server.url()}};
    for (const auto& [name, value] : changes) {
      env[name] = value ? std::optional{expand(*value)} : std::nullopt;
    }
    const std::vector<std::string> keelson{keelson_program(), "status", "-f", "secret.yaml"};
    const std::vector<std::string> theirs{kubectl, "get", "--raw",
                                          "/api/v1/namespaces/default/secrets/x"};
    return run_command({.args = wrap(ours ? keelson : theirs),
                        .input = input,
                        .env = env,
                        .directory = dir.path()});
  }

  static std::string user_in(const Exit& exit) {
    const std::string said = exit.out + exit.err;
    const auto start = said.find("User \"");
    if (start == std::string::npos) return nobody;
    return said.substr(start + 6, said.find('"', start + 6) - start - 6);
  }

  void check(const std::vector<ParityRow>& rows) const {
    for (const ParityRow& row : rows) {
      for (const bool ours : {false, true}) {
        dir.write("config", expand(row.kubeconfig));
        const Exit exit = run(ours, row.env);
        CAPTURE(row.name, ours, exit);
        CHECK(user_in(exit) == row.user);
      }
    }
  }

  /// A user whose plugin runs `script`.
  std::string plugin(const std::string& script, const std::string& more = "interactiveMode: Never",
                     const std::string& version = "v1") {
    const std::string name = fmt::format("plugin-{}", ++plugins);
    dir.write_program(name, expand("#!/bin/bash\n" + script + "\n"));
    return fmt::format("exec: {{apiVersion: client.authentication.k8s.io/{}, command: ./{}, {}}}",
                       version, name, more);
  }

  static fs::path find_kubectl() {
    const auto server = fs::read_symlink(fmt::format("/proc/{}/exe", cluster().server_pid()));
    const auto beside = find_program(server.parent_path() / "kubectl");
    return beside ? *beside : find_program("kubectl").value();
  }

  Runner runner;
  TempDir dir;
  Site plain{runner, describe_request};
  fs::path kubectl = find_kubectl();
  std::vector<std::pair<std::string, std::string>> words{
      {"@real", "server: 'https://@host', certificate-authority: ca.crt"},
      {"@host", cluster().config().server.substr(8)},
      {"@plain", plain.server.url().substr(7)},
      {"@carol", "client-certificate: carol.crt, client-key: carol.key"},
      {"@answer",
       "echo '{apiVersion: client.authentication.k8s.io/v1, status: {token: @bob}}' "
       "| sed 's/^/--- /'"},
      {"@alice", new_token("alice")},
      {"@bob", new_token("bob")},
      {"@dir", dir.path()}};
  Wrapper wrap = [](std::vector<std::string> args) { return args; };
  std::string input;
  int plugins = 0;
};

}  // namespace

TEST_CASE("kubeconfigs are found and read as kubectl does", "[kubectl]") {
  const SideBySide both;
  const std::string usual = kubeconfig_of("token: @alice");
  both.dir.write("other", both.expand(kubeconfig_of("token: @bob")));
  both.dir.write(".kube/config", both.expand(kubeconfig_of("@carol")));
  both.dir.write("old/.kube/.kubeconfig",
                 both.expand(kubeconfig_of(
                     "token: @bob", "server: 'https://@host', insecure-skip-tls-verify: true")));
  fs::copy(both.dir / "ca.crt", both.dir / ".kube");
  for (const char* file : {"carol.crt", "carol.key"}) fs::copy(both.dir / file, both.dir / ".kube");
  CHECK(SideBySide::user_in(both.run(true, {{"KUBECONFIG", ""}, {"HOME", "@dir/old"}})) == bob);
  both.check({
      {"the first file wins", usual, alice, {{"KUBECONFIG", ":absent:config:other"}}},
      {"a later file fills in", "current-context: m", bob, {{"KUBECONFIG", "config:other"}}},
      {"an empty KUBECONFIG", usual, "carol", {{"KUBECONFIG", ""}}},
      {"no HOME", usual, "carol", {{"KUBECONFIG", std::nullopt}, {"HOME", std::nullopt}}},
      {"the file's old name", usual, bob, {{"KUBECONFIG", ""}, {"HOME", "@dir/old"}}},
      {"a second document", usual + "---\n" + kubeconfig_of("token: @bob"), alice},
      {"no names", "clusters: [{cluster: {@real}}]\nusers: [{user: {token: @alice}}]", alice},
      {"a null in a list", kubeconfig_of("token: @alice", "@real, extensions: [null]"), alice},
      {"a path through nowhere", kubeconfig_of("tokenFile: nowhere/../alice.token"), alice},
      {"only KUBERNETES_MASTER", "", "mock|||", {{"KUBECONFIG", "absent"}}},
      {"KUBERNETES_MASTER as the server",
       kubeconfig_of("token: @alice", "certificate-authority: ca.crt"),
       alice,
       {{"KUBERNETES_MASTER", "https://@host"}}},
      {"an unknown context", "current-context: typo", nobody},
      {"an unknown user", kubeconfig_of("", "@real", "cluster: c, user: typo"), nobody},
  });
}

TEST_CASE("in a Pod, the service account serves when it does for kubectl", "[kubectl]") {
  SideBySide both;
  both.wrap = [](std::vector<std::string> args) {
    // A mount namespace of the command's own, so that nothing else sees the account.
    args.insert(args.begin(), {"unshare", "--map-root-user", "--mount", "sh", "-c",
                               "mount --bind run /var/run && exec \"$@\"", "sh"});
    return args;
  };
  both.dir.write("run/secrets/kubernetes.io/serviceaccount/token", both.expand("@bob"));
  fs::copy(both.dir / "ca.crt", both.dir / "run/secrets/kubernetes.io/serviceaccount");
  if (run_command({.args = both.wrap({"true"}), .directory = both.dir.path()}).code != 0) {
    WARN("skipped: this machine allows no mount namespace");
    return;
  }
  const auto pod = [&](const char* kubeconfig, const char* home = "@dir/nowhere") {
    const std::string host = both.expand("@host");
    return Variables{{"KUBERNETES_SERVICE_HOST", "127.0.0.1"},
                     {"KUBERNETES_SERVICE_PORT", host.substr(host.find(':') + 1)},
                     {"KUBECONFIG", kubeconfig},
                     {"HOME", home}};
  };
  both.dir.write(".kube/config", both.expand(kubeconfig_of("", "server: 'http://@plain/home'")));
  both.dir.write("blank/.kube/config", "kind: Config");
  both.check({
      {"nothing else", "", bob, pod("")},
      {"a file in HOME", "", "mock|||/home", pod("", "@dir")},
      {"a blank file in HOME", "", bob, pod("", "@dir/blank")},
      {"KUBECONFIG", kubeconfig_of("token: @alice"), alice, pod("config")},
      {"KUBECONFIG names no file", "", bob, pod("absent", "@dir")},
      {"only a namespace", kubeconfig_of("", "", "namespace: team"), bob, pod("config")},
      {"a user with no server", kubeconfig_of("token: @alice", ""), bob, pod("config")},
      {"an unknown context", "current-context: typo", nobody, pod("config")},
      {"a file that does not parse", "a: [", nobody, pod("config")},
  });
}

TEST_CASE("servers and proxies are spelled as for kubectl", "[kubectl]") {
  const SideBySide both;
  const auto at = [](const std::string& server, const std::string& user = "token: @alice") {
    return kubeconfig_of(user, "certificate-authority: ca.crt, server: " + server);
  };
  both.check({
      {"capitals, a query and a fragment", at("'HTTPS://@host/?a=b#c'"), alice},
      {"steps in the path", at("'https://@host/a/..//./'"), alice},
      {"a space in the path", at("'http://@plain/a b/'"), "mock|||/a%20b"},
      {"no scheme", kubeconfig_of("token: @alice", "server: '@plain'"), "mock|||"},
      {"a password in the URL", at("'https://a:b@@host'"), "system:anonymous"},
      {"a password and a certificate", at("'https://a:b@@host'", "@carol"), "carol"},
      {"a password over http", at("'http://a:b@c@@plain'"), "mock|Basic YTpiQGM=||"},
      {"http ignores credentials",
       at("'http://@plain', insecure-skip-tls-verify: true",
          "tokenFile: absent, auth-provider: {name: gcp}"),
       "mock|||"},
      {"http needs no user", kubeconfig_of("", "server: 'http://@plain'", "cluster: c, user: typo"),
       "mock|||"},
  });
}

TEST_CASE("credentials are chosen as kubectl chooses", "[kubectl]") {
  SideBySide both;
  both.shell(
      "openssl req -x509 -newkey rsa:1024 -noenc -CA ca.crt -CAkey $CA_KEY -subj /CN=short "
      "  -addext basicConstraints=CA:FALSE -keyout short.key -out short.crt\n"
      "(cat carol.crt; head -c 200 ca.crt) >cut.crt; sed G carol.key >spaced.key");
  const std::string plugin = both.plugin("@answer");
  both.check({
      {"a certificate and a token", kubeconfig_of("token: @alice, @carol"), "carol"},
      {"a token and its file", kubeconfig_of("token: @bob, tokenFile: alice.token"), alice},
      {"a token and no file", kubeconfig_of("token: @bob, tokenFile: absent"), bob},
      {"a file and a stray password", kubeconfig_of("tokenFile: alice.token, password: x"), alice},
      {"a token and a user name", kubeconfig_of("token: @alice, username: x"), nobody},
      {"a stray key", kubeconfig_of("token: @alice, client-key: absent"), alice},
      {"a certificate with no key", kubeconfig_of("client-certificate: carol.crt"), nobody},
      {"a short key", kubeconfig_of("client-certificate: short.crt, client-key: short.key"),
       "short"},
      {"untidy PEM", kubeconfig_of("client-certificate: cut.crt, client-key: spaced.key"), "carol"},
      {"a plugin and a token", kubeconfig_of("token: @alice, " + plugin), alice},
      {"a plugin and a certificate", kubeconfig_of("@carol, " + plugin), "carol"},
      {"a plugin and a stray key", kubeconfig_of("client-key: carol.key, " + plugin), bob},
      {"a token and a plugin that would prompt",
       kubeconfig_of("token: @alice, " + both.plugin("@answer", "interactiveMode: Always")), alice},
  });
}

TEST_CASE("a server is trusted when kubectl trusts it", "[kubectl]") {
  const SideBySide both;
  both.shell(R"(
    ca() { out=$1; shift; openssl req -x509 -noenc -subj /CN=control-plane-ca -out $out "$@"; }
    ca old.crt -newkey rsa:2048 -keyout old.key \
      -addext subjectKeyIdentifier=none -addext authorityKeyIdentifier=none
    ca renewed.crt -key $CA_KEY -addext subjectKeyIdentifier=01:02 -addext authorityKeyIdentifier=none
    ca confined.crt -key $CA_KEY -addext 'nameConstraints=critical,permitted;IP:10.0.0.0/255.0.0.0'
    cat old.crt ca.crt >old-first.crt; cat confined.crt ca.crt >confined-first.crt
    (head -c 200 old.crt; echo; sed G ca.crt) >untidy.crt
    openssl req -x509 -noenc -newkey rsa:1024 -subj /CN=short -keyout short.key -out short.crt
    openssl req -x509 -noenc -key old.key -CA short.crt -CAkey short.key -subj /CN=mock -out mock.crt \
      -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE)");
  const Site short_keyed{
      both.runner,
      describe_request,
      {.certificate = {.file = both.dir / "mock.crt"}, .key = {.file = both.dir / "old.key"}}};
  const auto trusting = [](const std::string& file) {
    return kubeconfig_of("token: @alice",
                         "server: 'https://@host', certificate-authority: " + file);
  };
  both.check({
      {"an old CA of the same name first", trusting("old-first.crt"), alice},
      {"only that CA", trusting("old.crt"), nobody},
      {"both, and another host", trusting("old-first.crt, tls-server-name: other.test"), nobody},
      {"the CA under a new key identifier", trusting("renewed.crt"), alice},
      {"a confined copy of the CA first", trusting("confined-first.crt"), alice},
      {"only that copy", trusting("confined.crt"), nobody},
      {"a damaged certificate and blank lines", trusting("untidy.crt"), alice},
      {"an empty file", trusting("empty"), alice, {{"SSL_CERT_FILE", "ca.crt"}}},
      {"an empty file and other roots", trusting("empty"), nobody, {{"SSL_CERT_FILE", "old.crt"}}},
      {"a CA with a short key",
       kubeconfig_of("token: t", "certificate-authority: short.crt, server: '" +
                                     short_keyed.server.url() + "'"),
       "mock|Bearer t||"},
  });
}

TEST_CASE("a server may have the subject of its CA", "[kubectl]") {
  const SideBySide both;
  both.shell(R"(
    make() { name=$1; shift; openssl req -x509 -noenc -subj /CN=twin -out $name.crt "$@" \
      -config /dev/null -addext subjectKeyIdentifier=none -addext authorityKeyIdentifier=none; }
    make_ca() { make "$@" -addext basicConstraints=critical,CA:TRUE; }
    for name in twin stranger server; do openssl ecparam -genkey -name prime256v1 -out $name.key; done
    make_ca twin -key twin.key; make_ca stranger -key stranger.key
    make leaf -key twin.key -addext basicConstraints=CA:FALSE
    make_ca confined -key twin.key -addext 'nameConstraints=critical,permitted;IP:10.0.0.0/255.0.0.0'
    make server -key server.key -CA twin.crt -CAkey twin.key \
      -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE)");
  const Site site{
      both.runner,
      describe_request,
      {.certificate = {.file = both.dir / "server.crt"}, .key = {.file = both.dir / "server.key"}}};
  const auto trusting = [&](const std::string& file) {
    return kubeconfig_of("token: t",
                         "server: '" + site.server.url() + "', certificate-authority: " + file);
  };
  both.check({{"its CA", trusting("twin.crt"), "mock|Bearer t||"},
              {"another host", trusting("twin.crt, tls-server-name: other.test"), nobody},
              {"another key", trusting("stranger.crt"), nobody},
              {"no authority", trusting("leaf.crt"), nobody},
              {"a confined one", trusting("confined.crt"), nobody}});
}

TEST_CASE("a plugin's answer is read as kubectl reads it", "[kubectl]") {
  SideBySide both;
  const auto printing = [&](const std::string& text) {
    return kubeconfig_of(both.plugin("cat <<'END'\n" + text + "\nEND"));
  };
  const std::string version = "apiVersion: client.authentication.k8s.io/v1\n";
  const std::string status = "status:\n  token: @bob\n";
  both.check({
      {"YAML", printing(version + "kind: ExecCredential\n" + status), bob},
      {"no kind", printing(version + status), bob},
      {"another kind", printing(version + "kind: Pod\n" + status), nobody},
      {"no version", printing("kind: ExecCredential\n" + status), nobody},
      {"capitals", printing("APIVersion: client.authentication.k8s.io/v1\n" + status), bob},
      {"a time with a comma",
       printing(version + status + "  expirationTimestamp: 2999-01-01T00:00:00,5+01:00"), bob},
      {"expired", printing(version + status + "  expirationTimestamp: 2001-01-01T00:00:00Z"), bob},
      {"output after its end", kubeconfig_of(both.plugin("exec > >(sleep 0.2; cat); @answer")),
       bob},
      {"a failure", kubeconfig_of(both.plugin("@answer; exit 1")), nobody},
      {"odd arguments",
       kubeconfig_of(
           both.plugin("[[ $# == 1 && $A == B=c ]] && @answer",
                       "interactiveMode: Never, args: [null], env: [{name: A=B, value: c}]")),
       bob},
  });
}

TEST_CASE("a plugin gets the terminal when it does from kubectl", "[kubectl]") {
  SideBySide both;
  const auto asking = [&](const std::string& mode, const std::string& version = "v1") {
    return kubeconfig_of(
        both.plugin("token=@alice\n"
                    "if [[ $KUBERNETES_EXEC_INFO == *'\"interactive\":true'* ]]; then\n"
                    "  read -rp 'Code: ' code && [[ $code == 1234 ]] && token=@bob\n"
                    "elif [[ -t 0 ]]; then exit 1; fi\n"
                    "printf 'apiVersion: client.authentication.k8s.io/" +
                        version + "\\nstatus: {token: %s}' $token",
                    mode, version));
  };
  both.input = "1234\n";
  both.check({{"no terminal", asking("interactiveMode: IfAvailable"), alice},
              {"no terminal for Always", asking("interactiveMode: Always"), nobody}});

  both.wrap = [](const std::vector<std::string>& args) {
    return std::vector<std::string>{"script", "-qc",
                                    fmt::format("'{}' | cat", fmt::join(args, "' '")), "/dev/null"};
  };
  both.check({{"IfAvailable", asking("interactiveMode: IfAvailable"), bob},
              {"Always", asking("interactiveMode: Always"), bob},
              {"Never", asking("interactiveMode: Never"), alice},
              {"v1beta1's default", asking("", "v1beta1"), bob}});
}

TEST_CASE("an OIDC login serves, and is renewed, as for kubectl", "[kubectl]") {
  const SideBySide both;
  const CertificateAuthority ca{"issuer"};
  const bool secret_in_body = GENERATE(false, true);
  std::atomic<int> renewals = 0;
  const Site issuer{both.runner,
                    [&](ServerRequest request) -> Reply {
                      const bool known = secret_in_body
                                             ? contains(request.body, "client_secret=s%26")
                                             : find_header(request.headers, "Authorization") ==
                                                   "Basic " + encode_base64("id:s%26");
                      JsonObject answer;
                      if (request.path() == "/realm/.well-known/openid-configuration") {
                        answer["token_endpoint"] = fmt::format(
                            "https://{}/token", find_header(request.headers, "Host").value());
                      } else if (known && contains(request.body, "refresh_token=first")) {
                        ++renewals;
                        answer["access_token"] = "unused";
                        answer["id_token"] = both.expand("@bob");
                        answer["refresh_token"] = "second";
                      } else {
                        answer["error"] = "invalid_grant";
                      }
                      co_return ServerResponse{.status = answer.contains("error") ? 400 : 200,
                                               .headers = {{"Content-Type", "application/json"}},
                                               .body = to_text(answer)};
                    },
                    with_tls(ca.server())};
  const auto login = [&](const std::string& tokens) {
    return "auth-provider: {name: oidc, config: {client-id: id, client-secret: 's&', "
           "idp-issuer-url: '" +
           issuer.server.url() +
           "/realm/', idp-certificate-authority-data: " + encode_base64(ca.certificate()) + ", " +
           tokens + "}}";
  };
  const std::string expired =
      "id-token: e30." + encode_base64(R"({"exp":10000000})").substr(0, 22) + ".x";
  both.check({
      {"unexpired", kubeconfig_of(login("id-token: @alice, refresh-token: first")), alice},
      {"beside a token", kubeconfig_of("token: @alice, " + login("refresh-token: first")), alice},
      {"expired for good", kubeconfig_of(login(expired)), nobody},
      {"a spent refresh token", kubeconfig_of(login(expired + ", refresh-token: hush")), nobody},
  });
  const std::string refusal = both.run(true).err;
  CHECK(contains(refusal, "renewing the OIDC id-token: asking the issuer: HTTP 400 invalid_grant"));
  CHECK(renewals == 0);

  both.check({{"no ID token", kubeconfig_of(login("refresh-token: first")), bob},
              {"expired", kubeconfig_of(login(expired + ", refresh-token: first")), bob}});
  CHECK(renewals == 4);
  // kubectl goes on from what we saved.
  CHECK(SideBySide::user_in(both.run(false)) == bob);
  CHECK(renewals == 4);
  CHECK(string_at(must(parse_yaml(must(read_text_file(both.dir / "config")))),
                  "/users/0/user/auth-provider/config/refresh-token") == "second");
}

}  // namespace keelson::transport_test
