#include "report/run_text.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "core/text.hpp"
#include "report/caveats.hpp"
#include "report/expectation_text.hpp"
#include "report/findings.hpp"
#include "report/table.hpp"
#include "report/text_chart.hpp"
#include "study/figure_range.hpp"

namespace ttlsim {
namespace {

struct Headline {
    std::string_view label;
    Figure Summary::*figure;
    Figure Summary::*shown_with = nullptr;  ///< the row is left out unless this is above 0
    bool is_harm = false;
};

/// In pairs, which stand side by side: keys on the left, memory and its effects on the right.
constexpr auto headlines = std::to_array<Headline>({
    {"drain time", &Summary::drain_s},
    {"peak memory", &Summary::peak_used_memory},
    {"reclaim lag, p99", &Summary::reclaim_lag_p99_s},
    {"peak held by dead keys", &Summary::peak_dead_bytes},
    {"longest pause", &Summary::longest_pause_ms},
    {"refused writes", &Summary::refused_writes, nullptr, true},
    {"CPU spent on expiry", &Summary::expiry_cpu_share},
    {"live keys evicted", &Summary::evicted_live, nullptr, true},
    {"misses", &Summary::misses, &Summary::misses},
    {"peak miss rate", &Summary::peak_miss_rate, &Summary::misses},
    {"replica drain time", &Summary::replica_drain_s, &Summary::replication_bytes},
    {"deletes replicated", &Summary::replication_bytes, &Summary::replication_bytes},
});

bool is_shown(const Headline& headline, const Result& run) {
    return headline.shown_with == nullptr || run.summary.*headline.shown_with > 0;
}

Unit unit_of(const Headline& headline) {
    return std::ranges::find(summary_fields(), headline.figure, &Field<Summary>::member)->unit;
}

std::string heading(std::string_view name, const Scenario& scenario, const Style& style) {
    const std::string title = printable(name);
    std::string line = style.paint(Style::bold, title);
    if (const std::size_t taken = text_width(title) + 2; taken < style.width && !scenario.description.empty()) {
        line += ": " + shorten(printable(first_sentence(scenario.description)), style.width - taken);
    }
    return line + "\n" + wrap(printable(describe_setup(scenario)), style.width);
}

std::string figures(const Result& run, const Style& style) {
    // A narrow terminal gets one column.
    const std::size_t columns = style.width >= 70 ? 2 : 1;
    const std::size_t width = style.width / columns - 1;
    const std::size_t indent = style.width >= 80 ? 9 : 2;
    std::string text;
    std::size_t placed = 0;
    for (const Headline& headline : headlines) {
        if (!is_shown(headline, run)) continue;
        const Figure figure = run.summary.*headline.figure;
        const std::string value = figure ? humanize(*figure, unit_of(headline)) : "not reached";
        const std::size_t taken = std::min(indent + headline.label.size() + text_width(value), width - 1);
        const std::string marked = headline.is_harm && figure > 0 ? style.paint(Style::red, value) : value;
        text.append(indent, ' ')
            .append(headline.label)
            .append(width - taken, ' ')
            .append(style.paint(Style::bold, marked));
        text += ++placed % columns == 0 ? '\n' : ' ';
    }
    return text;
}

std::string figure_ranges(std::span<const Result> runs) {
    Table table{{fmt::format("{} seeds", runs.size()), "median", "lowest", "highest"}};
    for (const Headline& headline : headlines) {
        if (std::ranges::none_of(runs, [&](const Result& run) { return is_shown(headline, run); })) continue;
        std::vector<Figure> values;
        for (const Result& run : runs) values.push_back(run.summary.*headline.figure);
        const auto [low, median, high] = range_of(values);
        const Unit unit = unit_of(headline);
        table.push_back(
            {std::string(headline.label), human_cell(median, unit), human_cell(low, unit), human_cell(high, unit)});
    }
    return table_text(table);
}

std::string marked_line(Style::Ink ink, std::string_view mark, std::string_view text, const Style& style) {
    return style.paint(ink, mark) + wrap(printable(text), style.width, "  ").substr(1);
}

/// Those of the first run that has any, since other seeds would say much the same.
std::string warnings(std::span<const Result> runs, const Style& style) {
    constexpr std::size_t most_shown = 5;
    const auto run = std::ranges::find_if(runs, [](const Result& each) { return !each.warnings.empty(); });
    if (run == runs.end()) return "";
    const std::string seed = runs.size() > 1 ? fmt::format("Seed {}: ", run->scenario.seed) : "";
    std::string text;
    for (const std::string& warning : std::span(run->warnings).first(std::min(most_shown, run->warnings.size()))) {
        text += marked_line(Style::yellow, "!", seed + warning, style);
    }
    if (run->warnings.size() > most_shown) {
        text += marked_line(Style::yellow, "!",
                            fmt::format("{} more warnings are in the JSON result.", run->warnings.size() - most_shown),
                            style);
    }
    return text;
}

}  // namespace

std::string run_text(std::string_view name, std::span<const Result> runs, const Style& style) {
    const Result& first = runs.front();
    std::string text = heading(name, first.scenario, style) + "\n";
    if (runs.size() == 1) {
        text += text_chart(first, style) + "\n" + figures(first, style) + "\n";
        std::string paragraph;
        for (const std::string& sentence : findings(first)) paragraph += sentence + " ";
        text += wrap(paragraph, style.width);
    } else {
        text += figure_ranges(runs) + "\n";
    }
    text += warnings(runs, style);
    for (const Ruling& ruling : rulings(runs)) {
        const bool met = ruling.expectation.met;
        text += marked_line(met ? Style::green : Style::red, met ? "✓" : "✗", ruling.text(), style);
    }
    std::string footnote = wrap(caveats(first.scenario), style.width);
    footnote.pop_back();
    return text + style.paint(Style::dim, footnote) + "\n";
}

std::vector<std::string> missed_expectations(std::span<const Result> runs) {
    std::vector<std::string> lines;
    for (const Ruling& ruling : rulings(runs)) {
        if (!ruling.expectation.met) lines.push_back(ruling.text());
    }
    return lines;
}

}  // namespace ttlsim
