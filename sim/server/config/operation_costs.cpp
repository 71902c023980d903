#include "server/config/operation_costs.hpp"

#include <cmath>

namespace ttlsim {

OperationCosts::OperationCosts(const Machine& machine, const Settings& settings, double most_keys_held) {
    const Costs& costs = machine.costs;
    const double growth = machine.growth_at(most_keys_held);
    const auto cpu = [&](double nanoseconds) { return Work{std::llround(nanoseconds * machine.slowdown * 1000)}; };
    const auto memory_bound = [&](double nanoseconds) { return cpu(nanoseconds * growth); };

    wakeup = cpu(costs.wakeup);
    socket = cpu(costs.socket);
    tick = cpu(costs.tick);
    command = cpu(costs.command);
    info = cpu(costs.info);
    value_byte = cpu(costs.value_byte);
    free_element = cpu(costs.free_element);
    free_page = cpu(costs.free_page);
    fork_page = cpu(costs.fork_page);

    lookup = memory_bound(costs.lookup);
    store = memory_bound(costs.store);
    set_ttl = memory_bound(costs.set_ttl);
    reclaim = memory_bound(costs.reclaim * settings.version->reclaim_cost);
    examine = memory_bound(costs.examine);
    bucket = memory_bound(costs.bucket);
    evict_sample = memory_bound(costs.evict_sample);
    rehash_key = memory_bound(costs.rehash_key);
    rehash_bucket = memory_bound(costs.rehash_bucket);
    defrag_block = memory_bound(costs.defrag_block);
    defrag_move = memory_bound(costs.defrag_move);

    propagate =
        cpu(costs.propagate) * (static_cast<int>(settings.appendonly) + static_cast<int>(settings.replicas > 0));
    notify_expired = cpu(costs.notify) * settings.channels_for('x');
    notify_evicted = cpu(costs.notify) * settings.channels_for('e');
}

}  // namespace ttlsim
