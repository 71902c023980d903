#pragma once

#include <optional>

#include "run/outlook.hpp"
#include "run/run.hpp"

// Nothing passes because its trouble lies past the end of the run.
namespace ttlsim {

/// What a run leads to.
struct Sequel {
    std::optional<Result> longer;    ///< the longest run made; none if the first had settled, or no longer one is cheap
    std::optional<Unsettled> doubt;  ///< what is still open after that
};

/// Runs the result's scenario for longer and longer, until its memory has settled or a run would be too dear. What is
/// too dear follows from the scenario, never from the clock. `progress` is called only so that it may throw.
Sequel run_on(const Result& result, const Progress& progress = {});

/// The doubt in a clause, with what would lift it.
std::string describe(const Unsettled& doubt);

/// simulate(), but a condition counts as met only if it still holds once memory has settled. The figures stay those
/// of the run that was asked for.
Result simulate_and_decide(const Scenario& scenario, const Progress& progress = {});

}  // namespace ttlsim
