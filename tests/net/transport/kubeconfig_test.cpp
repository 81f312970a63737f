#include <keelson/text.hpp>
#include "net/credentials/discover.hpp"
#include "net/transport/fixture.hpp"

#include <cstdlib>

namespace keelson::transport_test {
namespace {

/// Sets a variable for one test. No other thread runs in these tests.
// NOLINTBEGIN(concurrency-mt-unsafe)
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
    ::setenv(name, value.c_str(), 1);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ~ScopedVariable() { old_ ? ::setenv(name_, old_->c_str(), 1) : ::unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> old_;
};
// NOLINTEND(concurrency-mt-unsafe)

std::string kubeconfig_with(const std::string& cluster, const std::string& user = "") {
  return "current-context: main\n"
         "contexts: [{name: main, context: {cluster: c, user: u}}]\n"
         "clusters: [{name: c, cluster: {" +
         cluster +
         "}}]\n"
         "users: [{name: u, user: {" +
         user + "}}]\n";
}

}  // namespace

TEST_CASE("every field of a kubeconfig is read, however it was saved", "[kubeconfig]") {
  const TempDir dir;
  const CertificateAuthority ca;
  dir.write("kube/pki/ca.crt", ca.certificate());
  const std::string clean = R"(apiVersion: v1
kind: Config
preferences: {unknown: true}
current-context: main
contexts:
- name: main
  context: {cluster: c, user: u, namespace: team}
- name: broken
  context: {cluster: 7}
clusters:
- name: c
  cluster:
    server: https://api.test/k8s
    certificate-authority: pki/ca.crt
    tls-server-name: inner.test
    proxy-url: socks5://proxy
    disable-compression: true
    extensions:
    - {name: other, extension: {audience: b}}
    - {name: client.authentication.k8s.io/exec, extension: {audience: a}}
users:
- name: u
  user:
    as: ada
    as-uid: "7"
    as-groups: [dev]
    as-user-extra: {reason: [test]}
    exec:
      apiVersion: client.authentication.k8s.io/v1beta1
      command: bin/plugin
      args: [get, token]
      env: [{name: A, value: b}]
      installHint: |
        Install it.
      provideClusterInfo: true
      interactiveMode: IfAvailable
)";
  std::string windows = "\xEF\xBB\xBF";
  std::string utf16 = "\xFF\xFE";
  for (const char c : clean) {
    windows += c == '\n' ? "\r\n" : std::string(1, c);
    utf16 += {c, '\0'};
  }
  for (const std::string& text : {clean, windows, utf16}) {
    const auto config = must(ClusterConfig::discover({dir.write("kube/config", text)}));
    CHECK(config.server == "https://api.test/k8s");
    CHECK(config.default_namespace == "team");
    CHECK(config.certificate_authority.file == dir / "kube/pki/ca.crt");
    CHECK(config.tls_server_name == "inner.test");
    CHECK(config.proxy_url == "socks5://proxy");
    CHECK(config.disable_compression);
    CHECK(config.impersonate.user + config.impersonate.uid == "ada7");
    CHECK(config.impersonate.groups.at(0) == "dev");
    CHECK(config.impersonate.extra.at("reason").at(0) == "test");
    const ExecPlugin& exec = config.exec.value();
    CHECK(exec.command == dir / "kube/bin/plugin");
    CHECK(exec.args == std::vector<std::string>{"get", "token"});
    CHECK(exec.env.at("A") == "b");
    CHECK(exec.install_hint == "Install it.");
    CHECK(exec.provide_cluster_info);
    CHECK(exec.interactive_mode == InteractiveMode::if_available);
    CHECK(string_at(exec.cluster_extension, "/audience") == "a");
  }
}

TEST_CASE("the first of several kubeconfigs to name an entry supplies all of it", "[kubeconfig]") {
  const TempDir dir;
  dir.write("b/token", "t");
  const std::string first = dir.write("a/config", R"({"current-context": "main",
      "clusters": [{"name": "c", "cluster": {"server": "https://first"}}],
      "contexts": [{"name": "main", "context": {"cluster": "c", "user": "u"}}]})");
  const std::string second = dir.write("b/config", R"(
current-context: other
clusters: [{name: c, cluster: {server: "https://second", tls-server-name: second}}]
contexts: [{name: other, context: {cluster: c, namespace: other}}]
users: [{name: u, user: {tokenFile: token}}])");
  const std::string empty = dir.write("empty", "");
  const ScopedVariable list{"KUBECONFIG",
                            fmt::format(":/absent:{}:{}:{}:{}", empty, first, first, second)};

  const auto config = must(ClusterConfig::discover());
  CHECK(config.server == "https://first");
  CHECK(config.tls_server_name.empty());
  CHECK(config.default_namespace == "default");
  CHECK(config.token.file == dir / "b/token");
  CHECK(must(ClusterConfig::discover({.context = "other"})).default_namespace == "other");

  dir.write("empty", "a: [");
  CHECK(contains(error_of(ClusterConfig::discover()).text(), empty));
}

TEST_CASE("sources are searched in order, and a server is never guessed", "[kubeconfig]") {
  const TempDir dir;
  const ScopedVariable home{"HOME", dir.path()};
  const ScopedVariable not_in_a_pod{"KUBERNETES_SERVICE_HOST", ""};
  CHECK(contains(error_of(ClusterConfig::discover()).text(), "no cluster is configured"));
  dir.write(".kube/config", kubeconfig_with("server: home"));
  CHECK(must(ClusterConfig::discover()).server == "home");

  const ScopedVariable list{"KUBECONFIG", dir / "listed"};
  CHECK(contains(error_of(ClusterConfig::discover()).text(), "KUBECONFIG names no file"));
  dir.write("listed", kubeconfig_with("server: listed"));
  CHECK(must(ClusterConfig::discover()).server == "listed");

  CHECK(ClusterConfig::discover({dir / "chosen"}).is(Errc::bad_input));
  dir.write("chosen", kubeconfig_with("server: chosen"));
  CHECK(must(ClusterConfig::discover({dir / "chosen"})).server == "chosen");
}

TEST_CASE("a Pod uses its service account, and an IPv6 host gets brackets", "[kubeconfig]") {
  const TempDir dir;
  const ScopedVariable host{"KUBERNETES_SERVICE_HOST", "fd00::1"};
  const ScopedVariable port{"KUBERNETES_SERVICE_PORT", "443"};
  const ScopedVariable no_namespace{"POD_NAMESPACE", ""};
  dir.write("ca.crt", CertificateAuthority{}.certificate());
  CHECK(contains(error_of(ClusterConfig::in_cluster(dir.path())).text(), (dir / "token").string()));

  dir.write("token", "t");
  const auto config = must(ClusterConfig::in_cluster(dir.path()));
  CHECK(config.server == "https://[fd00::1]:443");
  CHECK(config.token.file == dir / "token");
  CHECK(config.default_namespace == "default");
  dir.write("namespace", "from-file\n");
  CHECK(must(ClusterConfig::in_cluster(dir.path())).default_namespace == "from-file");
  const ScopedVariable space{"POD_NAMESPACE", "from-env"};
  CHECK(must(ClusterConfig::in_cluster(dir.path())).default_namespace == "from-env");
}

TEST_CASE("in a Pod, a kubeconfig that names a server comes first", "[kubeconfig]") {
  const TempDir dir;
  const ScopedVariable home{"HOME", dir.path()};
  const ScopedVariable host{"KUBERNETES_SERVICE_HOST", "pod.test"};
  const ScopedVariable port{"KUBERNETES_SERVICE_PORT", "443"};
  dir.write("token", "t");
  dir.write("namespace", "own\n");
  const auto found = [&](const ClusterChoice& choice = {}) {
    const auto config = wire::discover_cluster(choice, dir.path());
    return config ? config->server + ' ' + config->default_namespace : "refused";
  };
  CHECK(found() == "https://pod.test:443 own");
  CHECK(found({.context = "main"}) == "refused");
  dir.write(".kube/config",
            "current-context: a\ncontexts: [{name: a, context: {namespace: team}}]");
  CHECK(found() == "https://pod.test:443 team");
  dir.write(".kube/config", kubeconfig_with("", "as: ada"));
  CHECK(found() == "refused");
  dir.write(".kube/config", kubeconfig_with("server: home"));
  CHECK(found() == "home default");
  CHECK(found({.pod_namespace = true}) == "home own");
}

TEST_CASE("a server with no scheme is plain unless something says it has TLS", "[kubeconfig]") {
  const TempDir dir;
  const auto server = [&](const std::string& cluster, const std::string& user = "") {
    return must(ClusterConfig::discover({dir.write("config", kubeconfig_with(cluster, user))}))
        .server;
  };
  CHECK(server("server: 'api.test:8001'") == "http://api.test:8001");
  CHECK(server("server: 'localhost:8001'", "token: t") == "http://localhost:8001");
  CHECK(server("server: 'api.test:6443'", "token: t") == "api.test:6443");
  CHECK(server("server: 'api.test:443'") == "api.test:443");
  CHECK(server("server: 'localhost:6443', insecure-skip-tls-verify: true") == "localhost:6443");
}

TEST_CASE("HTTP_PROXY applies to a kubeconfig's plain server", "[kubeconfig]") {
  const TempDir dir;
  const ScopedVariable proxy{"HTTP_PROXY", "proxy.test:3128"};
  const ScopedVariable exempt{"NO_PROXY", "near.test"};
  const auto proxy_for = [&](const std::string& server) {
    return must(ClusterConfig::discover(
                    {dir.write("config", kubeconfig_with("server: '" + server + "'"))}))
        .proxy_url;
  };
  CHECK(proxy_for("http://far.test") == "proxy.test:3128");
  for (const char* server : {"https://far.test", "http://near.test", "http://127.0.0.1:8001"}) {
    CHECK(proxy_for(server).empty());
  }
}

TEST_CASE("a plugin is not given standard input that is in use", "[kubeconfig]") {
  const TempDir dir;
  const auto with_mode = [&](const std::string& mode) {
    const std::string user =
        "exec: {command: c, apiVersion: client.authentication.k8s.io/v1, interactiveMode: " + mode +
        "}";
    return ClusterConfig::discover(
        {.kubeconfig = dir.write("config", kubeconfig_with("server: s", user)),
         .stdin_in_use = true});
  };
  CHECK(must(with_mode("IfAvailable")).exec.value().interactive_mode == InteractiveMode::never);
  CHECK(contains(error_of(with_mode("Always")).text(), "standard input is in use"));
}

TEST_CASE("a bad kubeconfig is one line that names the cause and no secret", "[kubeconfig]") {
  const TempDir dir;
  const CertificateAuthority ca;
  dir.write("ca", ca.certificate());
  dir.write("cut", ca.certificate().substr(0, 200));
  dir.write("crt", ca.client("a").certificate);
  dir.write("key", ca.client("b").key);
  const auto cluster = [](const std::string& fields) {
    return kubeconfig_with("server: s, " + fields);
  };
  const auto user = [](const std::string& fields) { return kubeconfig_with("server: s", fields); };
  const std::string exec = "exec: {command: c, apiVersion: client.authentication.k8s.io/v1, ";
  const std::vector<std::pair<std::string, std::string>> rows{
      {"", "no context is chosen; none is defined"},
      {"hush", "not a kubeconfig"},
      {"kind: Pod", "kind is Pod, so this is not a kubeconfig"},
      {"a: b\ntoken: \"hush", "config:"},
      {"clusters: {hush: hush}", "clusters must be a list"},
      {"users: [{name: u}, {name: u}]", "users[1].name repeats \"u\""},
      {"current-context: x\ncontexts: [{name: a}, {name: b}]",
       R"(no context named "x"; it has "a", "b")"},
      {"current-context: a\ncontexts: [{name: a, context: {cluster: c}}]",
       "no cluster named \"c\""},
      {kubeconfig_with(""), "cluster \"c\": no server is set"},
      {kubeconfig_with("server: 'https://me:hush#@s'"), "server is not a URL"},
      {cluster("proxy-url: 'http://me:hush%zz@p'"), "proxy-url: not a URL"},
      {cluster("insecure-skip-tls-verify: 'true'"), "must be true or false"},
      {cluster("certificate-authority: absent"), (dir / "absent").string()},
      {cluster("certificate-authority: key"), "holds no PEM certificate"},
      {cluster("certificate-authority: cut"), "certificate 1 is damaged"},
      {cluster("certificate-authority-data: aHVzaA=="), "holds no PEM certificate"},
      {cluster("certificate-authority: ca, certificate-authority-data: aGk="),
       "cannot both be set"},
      {cluster("certificate-authority: ca, insecure-skip-tls-verify: true"), "cannot both be set"},
      {user("client-certificate: crt, client-key-data: hush!"),
       "user \"u\": client-key-data is not base64"},
      {user("client-certificate: crt"), "must be set together"},
      {user("client-certificate: crt, client-key: key"), "does not match"},
      {user("client-certificate: crt, client-key-data: aHVzaA=="),
       "no unencrypted PEM private key"},
      {user("token: hush, password: hush"), "cannot both be set"},
      {user(R"(token: "hush\nhush")"), "line break"},
      {user("token: [hush]"), "token must be text"},
      {user("tokenFile: absent"), (dir / "absent").string()},
      {user("auth-provider: {name: gcp}"), "auth-provider.name must be oidc"},
      {user(exec + "}, auth-provider: {name: oidc}"), "cannot both be set"},
      {user("as-groups: [a]"), "need a user"},
      {user("exec: {command: c}"), "apiVersion"},
      {user(exec + "interactiveMode: Often}"), "exec.interactiveMode must be"},
      {user(exec + "args: [1]}"), "exec.args must hold only text"},
  };
  for (const auto& [text, complaint] : rows) {
    const auto file = dir.write("config", text);
    CAPTURE(text);
    const Error error = error_of(ClusterConfig::discover({file}));
    CAPTURE(error.text());
    CHECK(error.code == Errc::bad_input);
    CHECK(error.text().starts_with(file.string()));
    CHECK(contains(error.text(), complaint));
    CHECK_FALSE(contains(error.text(), "hush"));
    CHECK_FALSE(contains(error.text(), "\n"));
  }
}

}  // namespace keelson::transport_test
