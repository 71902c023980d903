#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/chart/page.hpp"
#include "run/history.hpp"

namespace ttlsim {

struct PlottedRun {
    std::string label;              ///< in the legend; a run that stands alone needs none
    const Result* result;           ///< empty columns and null figures are left out
    std::optional<chart::Ink> ink;  ///< by default, the next
};

/// One run is broken down into its parts, under its `history` if there is one; several are overlaid. Every string is
/// plain text.
chart::Page plot_page(const std::string& title, const chart::Recipe& recipe, const std::vector<PlottedRun>& runs,
                      const History* history = nullptr);

}  // namespace ttlsim
