#pragma once

#include <string>

#include "report/chart/panel.hpp"

namespace ttlsim::chart {

Drawing draw_bars(const Panel& panel);

// These serve dots as well.

double highest_of(const FigureRange& range);
/// As markup: the median, and the range if there is one.
std::string tooltip(const std::string& label, const FigureRange& range, const Panel& panel);

}  // namespace ttlsim::chart
