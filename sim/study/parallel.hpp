#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "run/run.hpp"

namespace ttlsim {

/// Runs `count` scenarios side by side. `scenario_at` and `deliver` are called on the workers' threads, for different
/// indices at once. If runs fail, the failure with the lowest index is thrown, whatever the number of jobs.
void simulate_each(std::size_t count, const std::function<Scenario(std::size_t)>& scenario_at,
                   const std::function<void(std::size_t, Result)>& deliver, const Workers& workers);

/// The results of `scenarios`, in their order.
std::vector<Result> simulate_all(std::span<const Scenario> scenarios, const Workers& workers);

/// Copies of `scenario` with `count` seeds, counting up from its own.
std::vector<Scenario> with_seeds(const Scenario& scenario, std::size_t count);

}  // namespace ttlsim
