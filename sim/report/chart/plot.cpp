#include "report/chart/plot.hpp"

#include <algorithm>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "io/text.hpp"
#include "report/chart/page.hpp"
#include "report/chart/timeline.hpp"
#include "report/expectation_text.hpp"
#include "report/findings.hpp"
#include "scenario/writer.hpp"

namespace ttlsim {
namespace {

/// A column a run, and a row for each figure that is neither null nor 0 in all of them.
Table figures_of(std::span<const PlottedRun> runs) {
    Table table{{"figure"}};
    for (const PlottedRun& run : runs) table.front().push_back(run.label.empty() ? "value" : run.label);
    for (const Field<Summary>& field : summary_fields()) {
        const auto figure_of = [&](const PlottedRun& run) { return run.result->summary.*field.member; };
        if (std::ranges::all_of(runs, [&](const PlottedRun& run) { return figure_of(run).value_or(0) == 0; })) continue;
        table.push_back({std::string(field.name)});
        for (const PlottedRun& run : runs) table.back().push_back(human_cell(figure_of(run), field.unit));
    }
    return table;
}

std::vector<std::string> findings_of(std::span<const PlottedRun> runs) {
    std::vector<std::string> sentences;
    for (const std::size_t index : chart::evenly_chosen(runs.size())) {
        const auto& [label, result] = runs[index];
        std::vector<std::string> own = findings(*result);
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

std::string scenarios_of(std::span<const PlottedRun> runs) {
    const auto text_of = [](const Scenario& scenario) {
        return format_json(scenario_json(scenario, Defaults::left_out));
    };
    std::string text = common_to(runs, text_of);
    if (!text.empty()) return text;
    for (const std::size_t index : chart::evenly_chosen(runs.size())) {
        text += fmt::format("// {}\n{}", runs[index].label, text_of(runs[index].result->scenario));
    }
    return text;
}

}  // namespace

PlotFormat plot_format(const std::filesystem::path& file) {
    const std::string extension = lower_case(file.extension().string());
    if (extension == ".svg" || file == "-") return PlotFormat::svg;
    if (extension == ".html") return PlotFormat::html;
    throw InputError(fmt::format("the name {} must end in .svg or .html", file.string()));
}

std::string render_plot(const Plot& plot, PlotFormat format) {
    invariant(!plot.runs.empty(), "a plot has a run");
    const std::vector<std::string> sentences = findings_of(plot.runs);
    return render_page({.title = plot.title,
                        .setup = common_to(plot.runs, describe_setup),
                        .description = common_to(plot.runs, [](const Scenario& each) { return each.description; }),
                        .lead = plot.runs.size() == 1 && !sentences.empty() ? sentences.front() : "",
                        .findings = sentences,
                        .timeline = chart::timeline(plot.runs),
                        .table = figures_of(plot.runs),
                        .command = plot.command,
                        .scenario = scenarios_of(plot.runs)},
                       format);
}

std::string render_page(const chart::Page& page, PlotFormat format) {
    return format == PlotFormat::svg ? chart::svg_file(page) : chart::html_file(page);
}

}  // namespace ttlsim
