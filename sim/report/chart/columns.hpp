#pragma once

#include "run/result.hpp"

// Columns that charts derive from those of a result. Each is empty if what it needs is.
namespace ttlsim::chart {

using Column = Series::Column;

double highest(const Column& column);

/// An empty `part` counts as zeros.
Column without(Column whole, const Column& part);

/// As a share of the thread.
Column expiry_cpu(const Series& series);
Column miss_rate(const Series& series);
/// With gaps where there were no reads.
Column hit_rate(const Series& series);

}  // namespace ttlsim::chart
