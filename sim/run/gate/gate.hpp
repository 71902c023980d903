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

inline constexpr int most_sequels = 8;

/// A sample with a fixed N may grow coarser with its length, but a whole run stays whole.
Scenario lengthened(Scenario scenario, Duration duration);

/// How long to run the result's scenario next. None if its memory has settled, never will, or that run would be too
/// dear, which follows from the scenario and never from the clock.
std::optional<Duration> next_duration(const Result& result);

/// Runs the result's scenario for each next_duration(). Progress is reported only so that it may throw.
Sequel run_on(const Result& result, const Workers& workers = {});

/// The doubt in a clause, with what would lift it.
std::string describe(const Unsettled& doubt);

/// simulate(), but a condition counts as met only if it still holds once memory has settled, and beyond the error of a
/// sample. The figures stay those of the run that was asked for. It sharpens unless the scenario fixes its `one_in`.
Result simulate_and_decide(const Scenario& scenario, const Workers& workers = {});

/// Judges blurred conditions again on finer and finer samples, as far as those are cheap.
void sharpen(Result& result, const Workers& workers = {});

}  // namespace ttlsim
