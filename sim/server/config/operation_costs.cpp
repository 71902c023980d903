#include "server/config/operation_costs.hpp"

#include <cmath>

namespace ttlsim {

OperationCosts::OperationCosts(const Machine& machine, const Settings& settings, double most_keys_held) {
    Costs costs = machine.costs;
    costs.reclaim *= settings.version->reclaim_cost;
    const double growth = machine.growth_at(most_keys_held);
    for (const CostField& field : cost_fields()) {
        const double nanoseconds = costs.*field.member * (field.waits_on_memory ? growth : 1);
        this->*field.as_work = Work{std::llround(nanoseconds * machine.slowdown * 1000)};
    }
    propagate *= static_cast<int>(settings.appendonly) + static_cast<int>(settings.replicas > 0);
    notify_expired = notify * settings.channels_for('x');
    notify_evicted = notify * settings.channels_for('e');
}

OperationCosts OperationCosts::times(std::int64_t weight) const {
    OperationCosts all = *this;
    for (const CostField& field : cost_fields()) all.*field.as_work *= weight;
    all.notify_expired *= weight;
    all.notify_evicted *= weight;
    return all;
}

}  // namespace ttlsim
