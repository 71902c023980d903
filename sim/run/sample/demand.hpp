#pragma once

#include <vector>

#include "scenario/scenario.hpp"

// Rough figures for a run of one server, from its scenario alone. They choose how to run it, and reach no result.
namespace ttlsim {

struct GroupDemand {
    double keys = 0;   ///< that it holds at its largest
    double bytes = 0;  ///< of a key, on average
    double bytes_squared = 0;
    double deaths_a_second = 0;  ///< by `after` rules
    double cliff_keys = 0;       ///< that die together within the run
    double cliff_window_s = 0;   ///< their jitter
    double elements = 1;         ///< of a key, on average
    double dying_fields = 0;     ///< of its preloaded keys
    bool is_fixture = false;     ///< its keys are there from the start, are of one size and never die
};

struct Demand {
    double length_s = 0;
    std::vector<GroupDemand> groups;
    std::vector<double> picks;  ///< by client: what its `limit` and `rate` count
    double keys = 0;            ///< of all groups, as are the bytes
    double bytes = 0;
    double lookups = 0;
    double effort_s = 0;
    double own_bytes = 0;  ///< the simulator's memory

    /// The simulator's time for a run of one key in `one_in`, on a machine of today.
    [[nodiscard]] double run_s(std::uint32_t one_in) const;
};

Demand demand_of(const Scenario& scenario);

/// About how long the expiry cycle takes over that many keys that die together.
double drain_guess_s(double keys, const Machine& machine);

}  // namespace ttlsim
