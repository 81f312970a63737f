#include "operator/rights_check.hpp"

#include "actors/manager/manager_state.hpp"

#include <fmt/format.h>
#include <boost/url/parse.hpp>

#include <algorithm>

namespace keelson::program {
namespace {

using rbac::Verb;

Verb verb_of(Method method, bool named, bool watches) {
  switch (method) {
    case Method::post: return Verb::create;
    case Method::put: return Verb::update;
    case Method::patch: return Verb::patch;
    case Method::delete_: return named ? Verb::remove : Verb::remove_all;
    default: break;
  }
  if (named) return Verb::get;
  return watches ? Verb::watch : Verb::list;
}

std::string verb_in_code(Verb verb) {
  if (verb == Verb::remove) return "rbac::remove";
  return verb == Verb::remove_all ? "rbac::remove_all" : "rbac::" + std::string{to_string(verb)};
}

/// Holds requests against rights. Threads: any.
class RightsJudge {
 public:
  RightsJudge(const Manager& manager, std::function<void(const std::string&)> report,
              UndeclaredCalls calls)
      : rights_(manager.rights().value()),
        declared_(*detail::ManagerAccess::state(manager).rights),
        watched_(manager.options().namespaces),
        report_(std::move(report)),
        calls_(calls) {}

  /// Errors: `forbidden`, if undeclared calls are refused.
  Result<void> judge(const std::optional<Access>& access) {
    if (!access || allows(rights_, *access)) return {};
    const std::string line = missing_line(*access);
    std::unique_lock lock{mutex_};
    const bool is_news = reported_.size() < most_reported && reported_.insert(line).second;
    lock.unlock();
    if (is_news) report_(line);
    if (calls_ == UndeclaredCalls::sent) return {};
    return Error{Errc::forbidden, "the declarations do not cover this call: add " + line};
  }

 private:
  static constexpr std::size_t most_reported = 100;

  [[nodiscard]] std::string missing_line(const Access& access) const {
    const std::size_t slash = access.resource.find('/');
    const auto kind = declared_.kind_of(access.group, access.resource.substr(0, slash));
    const bool elsewhere = !watched_.empty() && std::ranges::count(watched_, access.ns) == 0;
    const std::string verb = verb_in_code(access.verb);
    if (!kind || (elsewhere && access.ns.empty() && declared_.resource_of(*kind)->namespaced)) {
      return fmt::format(R"(.may(rbac::Right{{"{}", "{}", {{{}}}}}))", access.group,
                         access.resource, verb);
    }
    std::string only;
    if (slash != std::string::npos)
      only = fmt::format(R"(.subresource = "{}")", access.resource.substr(slash + 1));
    if (elsewhere && !access.ns.empty())
      only += fmt::format(R"({}.ns = "{}")", only.empty() ? "" : ", ", access.ns);
    return fmt::format(".may<{}>({{{}}}{})", kind->name, verb,
                       only.empty() ? "" : ", {" + only + '}');
  }

  rbac::Rights rights_;
  detail::DeclaredRights declared_;
  std::vector<std::string> watched_;
  std::function<void(const std::string&)> report_;
  UndeclaredCalls calls_;
  std::mutex mutex_;
  std::set<std::string> reported_;
};

class CheckedTransport final : public Transport {
 public:
  CheckedTransport(std::shared_ptr<Transport> inner, std::shared_ptr<RightsJudge> judge)
      : inner_(std::move(inner)), judge_(std::move(judge)) {}

  Task<Result<HttpResponse>> send(HttpRequest request) override {
    std::optional<Access> access = access_of(request);
    if (auto judged = judge_->judge(access); !judged) co_return judged.error();
    auto response = co_await inner_->send(std::move(request));
    // Only the answer shows that an apply took `create` as well.
    const bool created = response && response->status == 201;
    const bool refused = response && response->status == 403 &&
                         response->body.find(R"(cannot create resource)") != std::string::npos;
    if (!access || access->verb != Verb::patch || !(created || refused)) co_return response;
    access->verb = Verb::create;
    if (auto judged = judge_->judge(access); !judged) co_return judged.error();
    co_return response;
  }

  Task<Result<std::unique_ptr<HttpStream>>> open(HttpRequest request) override {
    if (auto judged = judge_->judge(access_of(request)); !judged) co_return judged.error();
    co_return co_await inner_->open(std::move(request));
  }

  Task<Result<std::unique_ptr<WebSocketStream>>> upgrade(HttpRequest request) override {
    std::optional<Access> access = access_of(request);
    if (access) access->verb = Verb::create;
    if (auto judged = judge_->judge(access); !judged) co_return judged.error();
    co_return co_await inner_->upgrade(std::move(request));
  }

  std::shared_ptr<Transport> fork(std::size_t max_connections) override {
    return std::make_shared<CheckedTransport>(inner_->fork(max_connections), judge_);
  }

  void set_max_connections(std::size_t max_connections) override {
    inner_->set_max_connections(max_connections);
  }

 private:
  std::shared_ptr<Transport> inner_;
  std::shared_ptr<RightsJudge> judge_;
};

}  // namespace

std::optional<Access> access_of(const HttpRequest& request) {
  const auto url = boost::urls::parse_origin_form(request.target);
  if (!url) return std::nullopt;
  const auto segments = url->segments();
  std::vector<std::string> path{segments.begin(), segments.end()};
  const bool core = !path.empty() && path[0] == "api";
  const std::size_t version_end = core ? 2 : 3;
  if (path.size() <= version_end || (!core && path[0] != "apis")) return std::nullopt;

  Access access{.group = core ? "" : path[1]};
  path.erase(path.begin(), path.begin() + static_cast<std::ptrdiff_t>(version_end));
  if (path[0] == "namespaces" && path.size() > 2 && path[2] != "status" && path[2] != "finalize") {
    access.ns = path[1];
    path.erase(path.begin(), path.begin() + 2);
  }
  if (path[0].starts_with("selfsubject")) return std::nullopt;
  access.resource = path.size() > 2 ? path[0] + '/' + path[2] : path[0];

  const auto parameter = [parameters = url->params()](const char* name) {
    const auto found = parameters.find(name);
    return found == parameters.end() ? std::string{} : (*found).value;
  };
  const std::string watch = parameter("watch");
  access.verb = verb_of(request.method, path.size() > 1, watch == "true" || watch == "1");
  if (path.size() > 1) {
    access.name = path[1];
  } else if (access.verb == Verb::list || access.verb == Verb::watch) {
    access.name = detail::name_in_selector(parameter("fieldSelector"));
  }
  return access;
}

bool allows(const rbac::Rights& rights, const Access& access) {
  return std::ranges::any_of(rights, [&](const rbac::Right& right) {
    return (right.group == access.group || right.group == "*") &&
           (right.resource == access.resource || right.resource == "*") &&
           right.verbs.contains(access.verb) && (right.ns.empty() || right.ns == access.ns) &&
           (right.names.empty() || right.names.contains(access.name));
  });
}

void check_rights(const Manager& manager, std::function<void(const std::string&)> report,
                  UndeclaredCalls calls) {
  detail::ManagerAccess::state(manager).wrap_transport =
      [judge = std::make_shared<RightsJudge>(manager, std::move(report), calls)](
          std::shared_ptr<Transport> inner) {
        return std::make_shared<CheckedTransport>(std::move(inner), judge);
      };
}

}  // namespace keelson::program
