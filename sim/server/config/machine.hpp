#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/units.hpp"

namespace ttlsim {

/// What each piece of the server's work takes, in nanoseconds. cost_fields() describes them.
struct Costs {
    double round_trip = 0;
    double wakeup = 0;
    double socket = 0;
    double tick = 0;
    double command = 0;
    double info = 0;
    double value_byte = 0;
    double propagate = 0;
    double notify = 0;
    double free_element = 0;
    double free_page = 0;
    double fork_page = 0;

    // These wait on memory, so they follow Machine::growth.
    double lookup = 0;
    double store = 0;
    double set_ttl = 0;
    double reclaim = 0;
    double examine = 0;
    double bucket = 0;
    double evict_sample = 0;
    double rehash_key = 0;
    double rehash_bucket = 0;
    double defrag_block = 0;
    double defrag_move = 0;
};

struct CostField {
    std::string_view name;
    double Costs::*member;
    std::string_view help;
};

std::span<const CostField> cost_fields();

/// The factor on memory-bound costs once a server has held this many keys.
struct GrowthPoint {
    double keys = 0;
    double factor = 1;
};

struct Machine {
    std::string profile;  ///< a name for people, never a path
    Costs costs;
    std::vector<GrowthPoint> growth;    ///< by rising keys; interpolated in log(keys), and flat beyond its ends
    double slowdown = 1;                ///< multiplies every cost but the round trip
    std::string_view fitted_to;         ///< of a bundled profile, to end a sentence with
    Bytes snapshot_rate = 150'000'000;  ///< of used_memory, that a child saves in a second
    Bytes memory = 0;                   ///< the limit on the footprint; 0 for none

    [[nodiscard]] double growth_at(double keys) const;
    [[nodiscard]] Duration round_trip() const { return Duration{std::llround(costs.round_trip)}; }
};

/// The first is the default, `reference`.
std::span<const Machine> bundled_machines();

}  // namespace ttlsim
