#pragma once
#include <keelson/election.hpp>
#include "actors/cache/moment.hpp"

#include <bitset>

namespace keelson::detail {

using ShardSet = std::bitset<max_shards>;
/// One for each shard. `Moment{}` stands for none.
using ShardMoments = std::vector<Moment>;

}  // namespace keelson::detail
