#pragma once

#include <span>

#include "run/result.hpp"
#include "run/sample/plan.hpp"

// How far the figures of a sample can be trusted.
namespace ttlsim {

/// Gives a result its errors, from `checks`: runs of the same server with other seeds, at `coarser` times its weights.
/// All hold the scenario of the whole server. A null figure gets an error if the whole run may have it.
void estimate_errors(Result& result, std::span<const Result> checks, const Plan& plan);

/// Whether a figure says less than its error. Studies still reckon with it, but it is not printed.
inline bool is_drowned(Figure figure, Figure error) {
    return figure && error > *figure;
}

/// Lists the figures that are drowned, or null although the whole run may have them.
void mark_unresolved(Result& result);

/// A result without its series and its words. The figures that are drowned are null, as are their errors.
Result told_figures(const Result& result);

}  // namespace ttlsim
