#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include <fmt/format.h>

#include "core/text.hpp"
#include "report/run_text.hpp"

namespace ttlsim {
namespace {

constexpr int rows = 6;
constexpr std::size_t gutter = 9;  // the label of the scale, and the axis

struct Panel {
    std::string_view title;
    Unit unit;
    const Series::Column& total;
    const Series::Column& dead;
    const std::vector<Window>& marks;
    std::string_view mark, mark_meaning;
    Style::Ink mark_ink;
    std::span<const double> resident, footprint;  ///< shown above the total, where they are known

    [[nodiscard]] double top(std::size_t point) const {
        return std::max(total[point], footprint.empty() ? 0 : footprint[point]);
    }
};

/// For each column, the point in its stretch of time that is highest, so that no spike is lost.
std::vector<std::size_t> points_to_draw(const Series::Column& times, const Panel& panel, std::size_t columns) {
    const auto height = [&](std::size_t point) { return std::pair(panel.top(point), panel.dead[point]); };
    std::vector<std::size_t> points;
    std::size_t next = 0;
    for (std::size_t column = 1; column <= columns; ++column) {
        const double until = times.back() * static_cast<double>(column) / static_cast<double>(columns);
        const bool has_point = next < times.size() && (next == 0 || times[next] <= until);
        std::size_t highest = has_point ? next++ : next - 1;
        for (; next < times.size() && times[next] <= until; ++next) {
            if (height(next) > height(highest)) highest = next;
        }
        points.push_back(highest);
    }
    return points;
}

/// Heights are in rows, above the floor of this cell.
std::string cell(double total, double live, bool on_axis, const Style& style) {
    static constexpr auto blocks = std::to_array<std::string_view>({" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"});
    const double filled = std::clamp(total, 0.0, 1.0);
    const auto eighths = static_cast<std::size_t>(std::lround(filled * 8));
    if (eighths == 0) return " ";
    if (std::clamp(live, 0.0, 1.0) >= filled / 2) return style.paint(Style::blue, blocks.at(eighths));
    if (style.colour) return style.paint(Style::yellow, blocks.at(eighths));
    return eighths >= 4 || on_axis ? "░" : " ";
}

std::string time_axis(const Panel& panel, double end_s, std::size_t columns, const Style& style) {
    std::string axis = style.paint(Style::dim, fmt::format("{:>{}} └", 0, gutter - 2));
    const auto column_of = [&](double seconds) {
        return std::min(static_cast<std::size_t>(seconds / end_s * static_cast<double>(columns)), columns - 1);
    };
    for (std::size_t column = 0; column < columns; ++column) {
        const bool marked = std::ranges::any_of(panel.marks, [&](const Window& window) {
            return column_of(window.from_s) <= column && column <= column_of(window.to_s);
        });
        axis += marked ? style.paint(panel.mark_ink, panel.mark) : style.paint(Style::dim, "─");
    }
    return axis;
}

std::string spaces(std::size_t width, std::size_t taken) {
    return std::string(width - std::min(width, taken), ' ');
}

/// With as much of the legend as fits.
std::string title_line(const Panel& panel, std::size_t columns, const Style& style) {
    std::string legend;
    std::size_t taken = panel.title.size();
    const auto explain = [&](bool shows, Style::Ink ink, std::string_view sign, std::string_view meaning) {
        if (!shows || taken + meaning.size() + 3 > columns) return;
        legend += fmt::format(" {} {}", style.paint(ink, sign), style.paint(Style::dim, meaning));
        taken += meaning.size() + 3;
    };
    explain(std::ranges::max(panel.dead) > 0, Style::yellow, style.colour ? "█" : "░", "dead");
    explain(!panel.resident.empty(), Style::cyan, "·", "RSS");
    explain(!std::ranges::equal(panel.resident, panel.footprint), Style::red, "+", "CoW");
    return spaces(gutter, 0) + style.paint(Style::bold, panel.title) + spaces(columns, taken) + legend;
}

/// Each line takes `gutter + columns` columns of the terminal.
std::vector<std::string> draw(const Series::Column& times, const Panel& panel, std::size_t columns,
                              const Style& style) {
    std::vector<std::string> lines{title_line(panel, columns, style)};
    const std::vector<std::size_t> points = points_to_draw(times, panel, columns);
    double top = 0;
    for (const std::size_t point : points) top = std::max(top, panel.top(point));
    const double rows_per_unit = top > 0 ? rows / top : 0;
    for (int row = rows - 1; row >= 0; --row) {
        const bool labelled = row == rows - 1;
        const std::string scale =
            fmt::format("{:>{}} {}", labelled ? humanize(top, panel.unit) : "", gutter - 2, labelled ? "┤" : "│");
        std::string& line = lines.emplace_back(style.paint(Style::dim, scale));
        for (const std::size_t point : points) {
            const double total = panel.total[point] * rows_per_unit - row;
            const auto fills = [&](std::span<const double> bytes) {
                return !bytes.empty() && bytes[point] * rows_per_unit - row >= 0.5;
            };
            const std::string used = cell(total, total - panel.dead[point] * rows_per_unit, row == 0, style);
            if (used == " " && fills(panel.footprint)) {
                line += fills(panel.resident) ? style.paint(Style::cyan, "·") : style.paint(Style::red, "+");
            } else {
                line += used;
            }
        }
    }
    lines.push_back(time_axis(panel, times.back(), columns, style));

    const std::string end = humanize(times.back(), Unit::seconds);
    std::string legend = spaces(gutter, 0);
    std::size_t taken = text_width(end);
    if (!panel.marks.empty() && taken + panel.mark_meaning.size() + 3 <= columns) {
        legend += style.paint(panel.mark_ink, panel.mark) + " " + style.paint(Style::dim, panel.mark_meaning);
        taken += panel.mark_meaning.size() + 2;
    }
    lines.push_back(legend + spaces(columns, taken) + style.paint(Style::dim, end));
    return lines;
}

}  // namespace

std::string text_chart(const Result& result, const Style& style) {
    const Series& series = result.series;
    if (series.t_s.empty() || series.t_s.back() <= 0) return "";
    const Panel keys{"dbsize", Unit::count, series.dbsize, series.dead_keys, result.deadline_windows,
                     "▲",      "deadlines", Style::yellow};
    const Panel memory{
        "used_memory", Unit::bytes,       series.used_memory, series.dead_bytes,      result.refusal_windows,
        "×",           "refusing writes", Style::red,         series.used_memory_rss, series.footprint};

    const std::size_t columns = style.width / 2 - gutter - 1;
    const std::vector<std::string> left = draw(series.t_s, keys, columns, style);
    const std::vector<std::string> right = draw(series.t_s, memory, columns, style);
    std::string text;
    for (std::size_t line = 0; line < left.size(); ++line) {
        text += fmt::format("{} {}", left[line], right[line]);
        text.erase(text.find_last_not_of(' ') + 1) += '\n';
    }
    return text;
}

}  // namespace ttlsim
