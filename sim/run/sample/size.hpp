#pragma once

#include "scenario/scenario.hpp"

namespace ttlsim {

/// A sample's error comes from this many more runs, each with another seed and `coarser` times the N.
inline constexpr int check_runs = 4;
inline constexpr std::uint32_t coarser = 8;

/// The scenario's `one_in`, or else the N that it calls for: 1 if a whole run is quick, and otherwise one that makes it
/// quick while the sample still shows what the whole would. It follows from the scenario alone.
std::uint32_t chosen_one_in(const Scenario& scenario);

/// The same for a study that runs it dozens of times, where a sample is coarser.
std::uint32_t one_in_for_many_runs(const Scenario& scenario);

/// About how long simulate() takes at that N, on one core of a machine of today.
double estimate_seconds(const Scenario& scenario);

}  // namespace ttlsim
