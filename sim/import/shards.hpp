#pragma once

#include "import/census/key_plan.hpp"

namespace ttlsim {

struct ShardPlan {
    std::string name;
    KeyPlan keys;
    Millis late{};  ///< how long after the cluster's time 0 its own is
};

/// One plan for a cluster. Groups that are alike on several shards become one, with each shard's count as its weight.
KeyPlan join_shards(std::vector<ShardPlan> shards);

}  // namespace ttlsim
