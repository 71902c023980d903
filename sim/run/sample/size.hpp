#pragma once

#include "run/sample/plan.hpp"
#include "run/sample/shortcut.hpp"

namespace ttlsim {

/// A sample's error comes from this many more runs, each with another seed and `coarser` times the N.
inline constexpr int check_runs = 4;
inline constexpr std::uint32_t coarser = 8;

/// No run that follows from another, or that a study sizes, is made if it would take longer.
inline constexpr double longest_sequel_s = 10;

/// How a scenario is run. It follows from the scenario alone.
struct Course {
    std::uint32_t one_in = 1;
    std::optional<Shortcut> shortcut;
    std::vector<Plan> plans;  ///< by node, for what is simulated

    /// On one core of a machine of today.
    [[nodiscard]] double seconds() const;
    /// Of the simulator's own memory.
    [[nodiscard]] Bytes bytes() const;
};

/// N is the scenario's `one_in`, or else 1 if a whole run is quick, and otherwise one that makes it quick while the
/// sample still shows what the whole would. So many shortcuts have `failed` already.
Course course_of(const Scenario& scenario, std::size_t failed = 0);

/// By node, for the whole length of the run.
std::vector<Plan> plans_of(const Scenario& scenario, std::uint32_t one_in);

inline std::uint32_t chosen_one_in(const Scenario& scenario) {
    return course_of(scenario).one_in;
}

/// The same for a study that runs it dozens of times, where a sample is coarser.
std::uint32_t one_in_for_many_runs(const Scenario& scenario);

/// Coarser yet, for a verdict that is checked on a finer sample if it is close.
std::uint32_t one_in_for_a_glance(const Scenario& scenario);

inline double estimate_seconds(const Scenario& scenario) {
    return course_of(scenario).seconds();
}

inline Bytes estimate_memory(const Scenario& scenario) {
    return course_of(scenario).bytes();
}

}  // namespace ttlsim
