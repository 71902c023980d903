#pragma once

#include <vector>

#include "run/result.hpp"
#include "run/side_by_side.hpp"

// A server that has fallen into a routine need not be followed to the end of its run.
namespace ttlsim {

/// The run is simulated up to `end`. The `span` before that stands for all the rest, which is whole periods.
struct Shortcut {
    Duration end;
    Duration span;

    /// What is simulated of the scenario.
    [[nodiscard]] Scenario applied_to(Scenario scenario) const;
};

/// Those that are worth trying, from the shortest.
std::vector<Shortcut> shortcuts_of(const Scenario& scenario);

/// The result of the whole duration of one server's `sample`. It `has_skipped_a_change` if something is pending at the
/// end of the span, or the span's halves differ.
Result take_shortcut(const Shortcut& shortcut, const Scenario& sample, std::uint32_t one_in, const Progress& progress);

/// How many times the result's tallies count an event of its last stretch.
inline double times_counted(const Result& result) {
    const std::optional<Window>& span = result.repeated;
    return span ? (*result.summary.duration_s - span->from_s) / (span->to_s - span->from_s) : 1;
}

}  // namespace ttlsim
