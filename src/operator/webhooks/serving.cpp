#include "operator/webhooks/serving.hpp"

#include "actors/manager/manager_state.hpp"
#include "actors/webhook/managed.hpp"
#include "model/base/dns_names.hpp"
#include "operator/cli/words.hpp"
#include "operator/webhooks/certificate_keeper.hpp"
#include "operator/webhooks/conversion.hpp"
#include "operator/webhooks/registration.hpp"

#include <algorithm>

namespace keelson::program {
namespace {

Result<void> check_route(std::string path, const detail::WebhookAccess::Route& route,
                         detail::DeclaredRights& declared) {
  std::ranges::replace(path, '/', '.');
  if (path.starts_with(".convert.") || (path != "." && !detail::is_dns_subdomain(path.substr(1))))
    return cli::bad_input(
        "a path is lower-case letters, digits, dashes and slashes, outside /convert/");
  const WebhookRegistration& when = route.when;
  if (when.kind == Kind{})
    return cli::bad_input("its type names no kind, so give WebhookRegistration::kind");
  if (when.operations.empty()) return cli::bad_input("it is for no operation");
  if (when.timeout < std::chrono::seconds{1} || when.timeout > std::chrono::seconds{30})
    return cli::bad_input("its timeout must be from 1 to 30 s");
  declared.describe(route.stated);
  const auto resource = declared.resource_of(when.kind);
  return resource ? Result<void>{} : resource.error();
}

HttpHandler handler_of(const Webhooks& hooks, const std::vector<AnyCrd>& definitions,
                       const Context& ctx) {
  std::map<std::string, AnyCrd, std::less<>> conversions;
  for (const AnyCrd& crd : definitions) {
    if (crd.converts()) conversions.emplace(conversion_path(crd), crd);
  }
  return [conversions = std::move(conversions), log = ctx.log(),
          admit = hooks.handler(ctx.log(), ctx.metrics(), ctx.client())](
             ServerRequest request) -> Task<Result<ServerResponse>> {
    const auto found = conversions.find(request.path());
    if (found == conversions.end()) co_return co_await admit(std::move(request));
    co_return answer_conversion(found->second, request, log);
  };
}

}  // namespace

Result<void> add_webhooks(Manager& manager, const Operator& program, const Settings& settings) {
  for (const auto& [path, route] : detail::WebhookAccess::routes(program.webhooks)) {
    const auto checked = check_route(path, route, *detail::ManagerAccess::state(manager).rights);
    if (!checked) return checked.error().during("the webhook " + path);
  }
  const bool turned_off = settings.command == Command::run && settings.webhook_address.empty();
  if (!has_webhooks(program) || turned_off) return {};

  // A conversion's review holds a whole list.
  const bool converts = std::ranges::any_of(program.definitions, &AnyCrd::converts);
  detail::WebhookServer server{
      .options = {.listen = settings.webhook_address,
                  .max_body_bytes = converts ? limits::reply_bytes : limits::review_bytes},
      .handler = std::bind_front(handler_of, program.webhooks, program.definitions)};
  if (!settings.certificate_folder.empty()) {
    server.options.certificate.file = settings.certificate_folder / "tls.crt";
    server.options.key.file = settings.certificate_folder / "tls.key";
  } else if (!settings.cert_manager) {
    const Names names{program.name, settings.ns};
    const auto keeper = CertificateKeeper::add_to(manager, names, webhook_callers(program, names),
                                                  settings.certificate_lifetime);
    server.options.key_pair = [keeper] { return keeper->key_pair(); };
    server.has_certificate = keeper->has_certificate();
  }
  detail::add_webhook_server(manager, std::move(server));
  return {};
}

}  // namespace keelson::program
