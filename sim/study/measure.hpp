#pragma once

#include <functional>
#include <span>
#include <string>

#include "run/gate/condition.hpp"
#include "run/result.hpp"

namespace ttlsim {

/// One figure over several seeds. A figure that a run did not reach ranks above all others, as a drain that never
/// ended does, so `high` is null if any run's is, and `median` if half of them are.
struct FigureRange {
    Figure low, median, high;
};

FigureRange range_of(std::span<const Figure> figures);

/// A figure by which a study compares its cells.
struct Measure {
    std::string name;     ///< as in a condition
    std::string heading;  ///< for people, and short
    Unit unit;
    std::string_view meaning;
    std::function<Figure(const Result&)> figure_of;
    std::function<Figure(const Result&)> error_of;  ///< in a sample

    [[nodiscard]] FigureRange range(std::span<const Result> runs) const;
};

Measure measure_of(Figure Summary::*member);
Measure measure_of(const FigureName& figure);

}  // namespace ttlsim
