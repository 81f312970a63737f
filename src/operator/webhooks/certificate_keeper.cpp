#include "operator/webhooks/certificate_keeper.hpp"

#include "net/client/client_core.hpp"

#include <boost/asio/this_coro.hpp>

namespace keelson::program {

Ref<CertificateKeeper> CertificateKeeper::add_to(Manager& manager, Names names,
                                                 std::vector<ObjectRef> callers,
                                                 Duration lifetime) {
  using namespace rbac;
  manager.may<Secret>({get, list, watch, create, patch},
                      {.ns = names.ns, .names = {names.webhook()}});
  for (const ObjectRef& caller : callers)
    manager.may(caller.kind, {get, list, watch, patch}, {.names = {caller.key.name}});

  const auto keeper =
      std::make_shared<CertificateKeeper>(std::move(names), std::move(callers), lifetime);
  manager.add_readiness_check("webhook-certificate", [keeper]() -> Result<void> {
    if (keeper->published_) return {};
    return Error{Errc::failed, "the API server has yet to be given the certificate"};
  });
  manager.add_task("webhook-certificate", Phase::always,
                   [keeper](Context ctx) { return keeper->run(std::move(ctx)); });
  return keeper;
}

std::string CertificateKeeper::key_pair() const {
  const std::scoped_lock lock{mutex_};
  return serving_.certificate + serving_.key;
}

void CertificateKeeper::serve(const wire::PemPair& pair) {
  {
    const std::scoped_lock lock{mutex_};
    serving_ = pair;
  }
  has_certificate_.open();
}

Task<Result<void>> CertificateKeeper::run(Context ctx) {
  return with_tasks([this, ctx = std::move(ctx)](TaskGroup tasks) -> Task<Result<void>> {
    const Client client = detail::ClientAccess::scoped(ctx.client(), nullptr);
    // A cache of its own, so that no controller waits for these watches, nor they for any.
    Cache cache;
    const Gate changed;
    const auto follow = [&](const Kind& kind, const Key& key) {
      cache
          .watch(kind,
                 {.namespaces = {key.ns}, .fields = name_selector(key.name), .metadata_only = true})
          .observe({.changed = [changed](const Change&) { changed.open(); }});
    };
    follow(kind_of<Secret>(), {names_.ns, names_.webhook()});
    for (const ObjectRef& caller : callers_) follow(caller.kind, caller.key);
    tasks.spawn(new_strand(co_await boost::asio::this_coro::executor), cache.run(client));
    co_return co_await follow_changes(ctx, client, changed);
  });
}

Task<Result<void>> CertificateKeeper::follow_changes(Context ctx, Client client, Gate changed) {
  const Backoff backoff{std::chrono::milliseconds{100}, std::chrono::seconds{10}};
  for (unsigned failures = 0;;) {
    changed.close();
    const auto next = co_await pass(ctx, client);
    if (next.is(Errc::cancelled)) co_return next.error();
    if (!next && !next.is(Errc::conflict))
      ctx.log().warning("the webhooks' certificate is not up to date",
                        {{"error", next.error().text()}});
    failures = next ? 0 : failures + 1;
    const auto waited =
        co_await changed.wait_for(next ? *next : backoff.delay(failures), ctx.clock());
    if (waited.is(Errc::cancelled)) co_return waited;
  }
}

Task<Result<Generations>> CertificateKeeper::renew_secret(Context ctx, Client client,
                                                          RotationTerms terms) {
  const auto stored = co_await client.get<Secret>({names_.ns, names_.webhook()});
  if (!stored && !stored.is(Errc::not_found)) co_return stored.error();
  const Generations held = stored ? Generations::in(*stored) : Generations{};
  Generations wanted = rotated(held, terms);
  if (wanted == held || ctx.dry_run()) co_return wanted;

  // An apply, since RBAC can confine no other creation to one name.
  const Secret secret{
      .metadata = {.name = names_.webhook(),
                   .ns = names_.ns,
                   .resource_version = stored ? stored->metadata.resource_version : "",
                   .labels = names_.labels()},
      .data = wanted.secret_data()};
  if (const auto applied = co_await client.apply(secret); !applied) co_return applied.error();
  if (wanted.newest != held.newest) ctx.log().info("issued a certificate for the webhooks");
  co_return wanted;
}

Task<Result<Duration>> CertificateKeeper::pass(Context ctx, Client client) {
  // The callers are read before the Secret, so an older bundle can never replace a newer.
  RotationTerms terms{.hosts = {names_.webhook_host()}, .lifetime = lifetime_};
  std::vector<Object> callers;
  for (const ObjectRef& wanted : callers_) {
    auto caller = co_await client.get(wanted.kind, wanted.key);
    if (caller.is(Errc::not_found)) continue;
    if (!caller) co_return caller.error();
    terms.hosts.merge(hosts_called_by(*caller));
    callers.push_back(std::move(*caller));
  }
  terms.now = ctx.clock()->wall_time();
  const auto held = co_await renew_secret(ctx, client, terms);
  if (!held) co_return held.error();
  if (std::exchange(trusted_certificate_, held->newest.certificate) != held->newest.certificate)
    trusted_since_.reset();
  serve(pair_to_serve(*held, terms, trusted_since_));

  for (const Object& caller : callers) {
    const auto patch = bundle_patch(caller, held->bundle());
    if (!patch || ctx.dry_run()) continue;
    const auto patched = co_await client.patch<Ignored>(caller.kind(), caller.key(), *patch);
    if (!patched) co_return patched.error();
  }
  published_ = true;
  if (!trusted_since_) trusted_since_ = terms.now;
  co_return time_to_next_step(*held, terms, trusted_since_);
}

}  // namespace keelson::program
