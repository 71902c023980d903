#pragma once

#include "live/remote/remote_server.hpp"

namespace ttlsim {

struct ClusterShard {
    ServerUrl primary;
    int first_slot = 0;
    int slots = 0;
    bool is_asked = false;  ///< the node that answered is its primary, or one of its replicas
};

/// The shards that serve slots, in the order of those, from a reply to CLUSTER NODES by the node at `asked`.
std::vector<ClusterShard> parse_shards(std::string_view nodes, const ServerUrl& asked);

/// None if the server does not allow CLUSTER NODES.
std::vector<ClusterShard> read_shards(RemoteServer& server, const ServerUrl& url);

}  // namespace ttlsim
