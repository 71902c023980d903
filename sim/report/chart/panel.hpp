#pragma once

#include <span>
#include <string>
#include <vector>

#include "report/chart/chart.hpp"

namespace ttlsim::chart {

/// Room that labels take outside a panel's viewport, in pixels.
struct Margins {
    int left = 0;
    int right = 0;
    int bottom = 0;
};

struct Drawing {
    std::string markup;  ///< the content of an <svg> whose overflow is visible
    int height = 0;
};

enum class Readout : bool { no, yes };

/// The rising indices of the values worth drawing. It cuts `values` into `slices` parts and keeps the lowest and the
/// highest of each, so no spike is lost, with both ends of the series and of every gap.
std::vector<std::size_t> thin(std::span<const double> values, std::size_t slices);

Margins margins_of(const Panel& panel);

/// Draws a panel for a viewport `width` wide. Across, all is placed in shares of the viewport, so a page may stretch it
/// to any width while text and strokes keep their size. With a read-out, each trace carries its values for report.js.
Drawing draw(const Chart& chart, const Panel& panel, int width, Readout readout);

}  // namespace ttlsim::chart
