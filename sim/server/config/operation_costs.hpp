#pragma once

#include "core/time.hpp"
#include "server/config/machine.hpp"
#include "server/config/settings.hpp"

namespace ttlsim {

/// The machine's costs as one server pays them now: slowed down, grown with its keyspace, and by its settings.
struct OperationCosts {
    OperationCosts(const Machine& machine, const Settings& settings, double most_keys_held);

    Work wakeup, socket, tick, command, info, value_byte, free_element, free_page;
    Work lookup, store, set_ttl, reclaim, examine, bucket, evict_sample, rehash_key, rehash_bucket;
    Work fork_page, defrag_block, defrag_move;
    Work propagate;       ///< one change, to the AOF and the replicas that there are
    Work notify_expired;  ///< zero unless such events are published
    Work notify_evicted;
};

}  // namespace ttlsim
