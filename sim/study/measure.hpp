#pragma once

#include <functional>
#include <span>
#include <string>

#include "run/gate/condition.hpp"
#include "study/figure_range.hpp"

namespace ttlsim {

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
