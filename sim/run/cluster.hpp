#pragma once

#include "run/result.hpp"

namespace ttlsim {

/// The result of a cluster, from those of its nodes in the order of `shards`. Each figure adds up as its row says.
Result cluster_result(const Scenario& cluster, std::vector<Result> nodes);

/// When a node first evicted a key, refused a write or was killed.
Figure filled_s(const Summary& node);

/// A limit is a node's, so of a cluster this gives the node with the highest peak footprint; else the one server.
const Summary& neediest_node(const Result& result);

/// The node that filled first. Null if none did.
const NodeResult* first_to_fill(const Result& result);

}  // namespace ttlsim
