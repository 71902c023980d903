#pragma once

#include <vector>

#include "live/remote/server_url.hpp"

namespace ttlsim {

struct ClusterShard {
    ServerUrl primary;
    int first_slot = 0;
    int slots = 0;
    bool is_asked = false;  ///< the node that answered is its primary, or one of its replicas
};

/// The shards that serve slots, in the order of those, from a reply to CLUSTER NODES by the node at `asked`.
std::vector<ClusterShard> parse_shards(std::string_view nodes, const ServerUrl& asked);

}  // namespace ttlsim
