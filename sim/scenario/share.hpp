#pragma once

#include "scenario/scenario.hpp"

// The parts of a scenario that a smaller copy, a sample and the nodes of a cluster get.
namespace ttlsim {

/// Leaves each group its fraction of the keys, and the group's clients as much of their rates and limits. Times stay.
Scenario share(Scenario scenario, const std::vector<double>& fractions);

/// A scenario in its own right, with `fraction` of the keys and of the room under maxmemory. Throws InputError for a
/// trace.
Scenario smaller_copy(const Scenario& scenario, double fraction);

/// One key in `one_in`, on a machine that is as many times slower, so that all but the server's own work takes the time
/// that it does in the whole. The server stretches its timers and divides its limits itself.
/// Throws InputError if some piece of work would become too long for the clock.
Scenario sample_of(const Scenario& scenario, std::uint32_t one_in);

/// Whether a sample keeps so few of a group's keys that it has only the group's memory right.
inline bool has_few_keys(const GroupSpec& group, std::uint32_t one_in) {
    return group.count && *group.count < std::uint64_t{16} * one_in;
}

/// A scenario for each of a cluster's primaries, in the order of `shards`; or else the scenario itself.
std::vector<Scenario> nodes_of(const Scenario& scenario);

}  // namespace ttlsim
