#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "report/chart/page.hpp"
#include "run/history.hpp"

namespace ttlsim {

enum class PlotFormat : std::uint8_t { svg, html };

/// By the file's ending. Throws InputError for any other.
PlotFormat plot_format(const std::filesystem::path& file);

struct PlottedRun {
    std::string label;              ///< in the legend; a run that stands alone needs none
    const Result* result;           ///< empty columns and null figures are left out
    std::optional<chart::Ink> ink;  ///< by default, the next
};

/// What a chart or a report shows. Every string is plain text.
struct Plot {
    std::string title;  ///< such as the scenario's name
    chart::Recipe recipe;
    std::vector<PlottedRun> runs;      ///< one is broken down into its parts; several are overlaid
    const History* history = nullptr;  ///< to lay over a single run
};

chart::Page plot_page(const Plot& plot);

/// A whole file, which needs nothing else to be shown.
std::string render_page(const chart::Page& page, PlotFormat format);

}  // namespace ttlsim
