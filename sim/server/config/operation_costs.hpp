#pragma once

#include "core/time.hpp"
#include "server/config/machine.hpp"
#include "server/config/settings.hpp"

namespace ttlsim {

/// The machine's costs as one server pays them now: slowed down, grown with its keyspace, and by its settings.
/// `propagate` is of one change, to the AOF and the replicas that there are.
struct OperationCosts : CostsIn<Work> {
    OperationCosts(const Machine& machine, const Settings& settings, double most_keys_held);

    /// For work that stands for so many.
    [[nodiscard]] OperationCosts times(std::int64_t weight) const;

    Work notify_expired;  ///< zero unless such events are published
    Work notify_evicted;
};

}  // namespace ttlsim
