#include "actors/controller/key_share.hpp"

namespace keelson::detail {

Terms KeyShare::update(const Terms& terms) {
  Terms begun;
  for (std::size_t shard = 0; shard < terms.size(); ++shard) {
    const bool open = terms[shard] && terms[shard]->phase() == ShardPhase::working;
    const std::shared_ptr<Term> term = open ? terms[shard] : nullptr;
    if (std::exchange(shards_[shard].term, term) == term) continue;
    working_.reset(shard);
    if (term) begun.push_back(term);
  }
  return begun;
}

ShardSet KeyShare::start(const Terms& terms) {
  ShardSet started;
  for (const auto& term : terms) started[term->shard()] = shards_[term->shard()].term == term;
  working_ |= started;
  return started;
}

std::shared_ptr<Term> KeyShare::enter(const Key& key) const {
  const std::size_t shard = sharding_.shard_of(key);
  return working_[shard] && shards_[shard].term->enter() ? shards_[shard].term : nullptr;
}

void KeyShare::park(Key key, Cause cause) {
  Parked& parked = shards_[sharding_.shard_of(key)].parked;
  parked.insert_or_assign(std::move(key), std::move(cause));
}

KeyShare::Parked KeyShare::unpark(ShardSet shards) {
  Parked keys;
  for (std::size_t shard = 0; shard < shards_.size(); ++shard) {
    if (shards[shard]) keys.merge(std::exchange(shards_[shard].parked, {}));
  }
  return keys;
}

}  // namespace keelson::detail
