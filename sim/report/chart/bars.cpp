#include "report/chart/bars.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/text.hpp"
#include "report/chart/markup.hpp"

namespace ttlsim::chart {
namespace {

constexpr int bar_height = 24;  ///< in pixels
constexpr std::size_t longest_bar_label = 30;

std::string describe(const Figure& figure, const Panel& panel) {
    return figure ? humanize(*figure, panel.unit) : panel.absent;
}

}  // namespace

double highest_of(const FigureRange& range) {
    return std::max({range.low, range.median, range.high}).value_or(0);
}

std::string tooltip(const std::string& label, const FigureRange& range, const Panel& panel) {
    const std::string median = fmt::format("{}: {}", label, describe(range.median, panel));
    if (range.low == range.high) return escape_markup(median);
    return escape_markup(fmt::format("{} ({} to {})", median, describe(range.low, panel), describe(range.high, panel)));
}

Drawing draw_bars(const Panel& panel) {
    // A bar with no end must be longer than any other.
    const bool has_endless = panel.absent_is_worst &&
                             std::ranges::any_of(panel.bars, [](const RangeMark& bar) { return !bar.range.median; });
    double highest = 0;
    for (const RangeMark& bar : panel.bars)
        highest = std::max(highest, highest_of(bar.range) * (has_endless ? 1.25 : 1));
    const auto percent = [&](const Figure& value) { return highest > 0 ? value.value_or(0) / highest * 100 : 0; };
    std::string markup;
    int y = 0;
    for (const RangeMark& bar : panel.bars) {
        markup +=
            fmt::format(R"(<g class="{}"><title>{}</title>)", class_of(bar.ink), tooltip(bar.label, bar.range, panel));
        markup += fmt::format(R"(<rect class="track" y="{}" width="100%" height="{}" rx="3"/>)", y, bar_height - 3);
        const bool is_endless = !bar.range.median && panel.absent_is_worst;
        markup +=
            fmt::format(R"(<rect class="bar{}" y="{}" width="{:.2f}%" height="{}" rx="3"/>)",
                        is_endless ? " endless" : "", y, is_endless ? 100 : percent(bar.range.median), bar_height - 3);
        if (bar.range.high && bar.range.low != bar.range.high) {
            markup += fmt::format(R"(<line class="whisker" x1="{0:.2f}%" x2="{1:.2f}%" y1="{2}" y2="{2}"/>)",
                                  percent(bar.range.low), percent(bar.range.high), y + bar_height - 4);
        }
        markup += fmt::format(R"(<text class="label" x="6" y="{}">{}</text>)", y + 15,
                              escape_markup(shorten(bar.label, longest_bar_label)));
        markup += fmt::format(R"(<text class="label" x="100%" dx="-6" y="{}" text-anchor="end">{}</text></g>{})",
                              y + 15, describe(bar.range.median, panel) + (is_endless ? " →" : ""), '\n');
        y += bar_height;
    }
    return {std::move(markup), y};
}

}  // namespace ttlsim::chart
