#pragma once

#include "command/preload.hpp"
#include "core/random.hpp"
#include "workload/steady_traffic.hpp"
#include "workload/ttl_drawer.hpp"

namespace ttlsim {

/// What the run's eviction policy knows of a key's past.
struct AccessRules {
    enum class Measure : std::uint8_t { nothing, last_access, last_write, frequency };

    Measure measure = Measure::nothing;
    int log_factor = 0;     ///< as lfu-log-factor
    int decay_minutes = 0;  ///< as lfu-decay-time
};

/// Gives a preloaded key the idle time and the LFU counter that its traffic would have left it with.
void imply_history(PreloadedKey& key, KeyRates rates, const TtlDrawer::Start& start, const AccessRules& rules,
                   Random& random);

/// Gives it those that its group states. `coldness` runs from 0, for the most popular key, to 1.
void state_history(PreloadedKey& key, const GroupSpec& group, double coldness, const AccessRules& rules);

}  // namespace ttlsim
