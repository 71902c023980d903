#include "report/chart/plot.hpp"

#include <algorithm>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/error.hpp"
#include "report/chart/timeline.hpp"
#include "report/expectation_text.hpp"
#include "report/findings.hpp"
#include "report/headlines.hpp"
#include "report/history_report.hpp"

namespace ttlsim {
namespace {

/// A column a run, and a row for each figure that is neither null nor 0 in all of them.
chart::TitledTable figures_of(std::span<const PlottedRun> runs) {
    Table table{{"figure", "meaning"}};
    for (const PlottedRun& run : runs) table.front().push_back(run.label.empty() ? "value" : run.label);
    for (const Field<Summary>& field : summary_fields()) {
        const auto figure_of = [&](const PlottedRun& run) { return run.result->summary.*field.member; };
        if (std::ranges::all_of(runs, [&](const PlottedRun& run) { return figure_of(run).value_or(0) == 0; })) continue;
        table.push_back({std::string(field.name), std::string(field.help)});
        for (const PlottedRun& run : runs)
            table.back().push_back(human_cell(figure_of(run), field.unit, run.result->errors.summary.*field.member));
    }
    return {"Figures", table, 2};
}

std::vector<std::string> findings_of(std::span<const PlottedRun> runs) {
    std::vector<std::string> sentences;
    for (const std::size_t index : chart::chosen(runs.size())) {
        const auto& [label, result, ink] = runs[index];
        std::vector<std::string> own = findings(*result);
        if (result->one_in > 1) own.push_back(describe_sampling(*result));
        own.insert(own.end(), result->warnings.begin(), result->warnings.end());
        for (const Ruling& ruling : rulings({result, 1})) own.push_back(ruling.text() + ".");
        if (runs.size() == 1) return own;
        if (!own.empty()) sentences.push_back(fmt::format("{}: {}", label, fmt::join(own, " ")));
    }
    return sentences;
}

/// What `describe` says of every run's scenario, or nothing if they differ.
template <typename Describe>
std::string common_to(std::span<const PlottedRun> runs, const Describe& describe) {
    const std::string first = describe(runs.front().result->scenario);
    const auto agrees = [&](const PlottedRun& run) { return describe(run.result->scenario) == first; };
    return std::ranges::all_of(runs, agrees) ? first : "";
}

}  // namespace

chart::Page plot_page(const std::string& title, const chart::Recipe& recipe, const std::vector<PlottedRun>& runs,
                      const History* history) {
    invariant(!runs.empty(), "a plot has a run");
    std::vector<std::string> sentences = findings_of(runs);
    if (history != nullptr) sentences.insert(sentences.end(), history->notes.begin(), history->notes.end());
    return {.title = title,
            .setup = common_to(runs, describe_setup),
            .description = common_to(runs, [](const Scenario& each) { return each.description; }),
            .lead = runs.size() == 1 && !sentences.empty() ? sentences.front() : "",
            .findings = sentences,
            .timeline = chart::timeline(runs, history != nullptr ? history->observed.series : Series{}),
            .tables = {{"Against history", history != nullptr ? history_table(*history) : Table{}},
                       {"Nodes", runs.size() == 1 ? node_table(*runs.front().result) : Table{}},
                       figures_of(runs)},
            .caveats = common_to(runs, caveats),
            .recipe = recipe};
}

}  // namespace ttlsim
