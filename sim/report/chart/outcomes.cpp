#include "report/chart/outcomes.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/text.hpp"
#include "report/chart/markup.hpp"

namespace ttlsim::chart {
namespace {

Panel panel_for(const Measure& measure) {
    Panel panel{.title = capitalized(measure.heading), .unit = measure.unit};
    if (measure.name.ends_with("drain_s")) panel.absent = "unfinished";
    if (measure.may_be_never()) {
        panel.absent = "never";
        panel.absent_is_worst = false;
    }
    return panel;
}

/// Labels as many of the values as fit side by side on a phone.
Axis places_of(std::span<const std::string> values) {
    constexpr std::size_t longest_label = 12;
    constexpr std::size_t characters_across = 32;
    std::size_t widest = 1;
    for (const std::string& value : values) widest = std::max(widest, std::min(text_width(value), longest_label));
    const std::size_t fitting = characters_across / (widest + 1);
    const std::size_t stride = (values.size() + fitting - 1) / fitting;

    const double inset = 0.4 * static_cast<double>(stride);
    Axis axis{.low = -inset, .high = static_cast<double>(values.size() - 1) + inset};
    for (std::size_t place = 0; place < values.size(); place += stride) {
        axis.ticks.push_back({static_cast<double>(place), shorten(values[place], longest_label)});
    }
    return axis;
}

}  // namespace

Chart outcome_bars(std::span<const Measure> measures, std::span<const Variant> variants) {
    Chart chart;
    for (const Measure& measure : measures) {
        Panel& panel = chart.panels.emplace_back(panel_for(measure));
        for (const Variant& variant : variants)
            panel.bars.push_back({variant.label, variant.ink, measure.range(variant.runs)});
    }
    return chart;
}

Chart outcome_curves(std::span<const Measure> measures, std::span<const std::string> values,
                     std::span<const Curve> curves) {
    Chart chart{.x = places_of(values)};
    for (const Curve& curve : curves) {
        if (curves.size() > 1) chart.legend.push_back({curve.label, curve.ink, Style::line});
    }
    for (const Measure& measure : measures) {
        Panel& panel = chart.panels.emplace_back(panel_for(measure));
        bool has_gap = false;
        for (const Curve& curve : curves) {
            Dots line{.label = curve.label, .ink = curve.ink};
            for (const auto& [label, ink, runs, place] : curve.points) {
                line.dots.push_back({label, ink, measure.range(runs), place});
                has_gap |= !line.dots.back().range.median;
            }
            panel.dots.push_back(std::move(line));
        }
        if (has_gap) panel.title += fmt::format(" ({}: {})", panel.absent_is_worst ? "▲" : "no dot", panel.absent);
    }
    return chart;
}

}  // namespace ttlsim::chart
