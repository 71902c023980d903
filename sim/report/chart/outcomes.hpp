#pragma once

#include <span>
#include <string>
#include <vector>

#include "report/chart/chart.hpp"
#include "run/measure.hpp"

// Figures against what a study varied, in one panel a measure.
namespace ttlsim::chart {

struct Variant {
    std::string label;
    Ink ink;
    std::span<const Result> runs;  ///< one a seed
    double place = 0;              ///< among the values of a curve, or between two
};

struct Curve {
    std::string label;
    Ink ink = Ink::grey;
    std::vector<Variant> points;
};

Chart outcome_bars(std::span<const Measure> measures, std::span<const Variant> variants);

/// The values are evenly spaced, whatever their size, since a list such as 0, 10s, 5m is a choice of orders.
Chart outcome_curves(std::span<const Measure> measures, std::span<const std::string> values,
                     std::span<const Curve> curves);

}  // namespace ttlsim::chart
