#include <deque>
#include <filesystem>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "cli/study_options.hpp"
#include "core/text.hpp"
#include "report/chart/plot.hpp"
#include "report/result_json.hpp"
#include "report/study/sweep_file.hpp"
#include "report/study/sweep_report.hpp"
#include "report/study/sweep_table.hpp"
#include "scenario/writer.hpp"

namespace ttlsim {
namespace {

/// Gathers the runs of result files of every kind.
class Inputs {
public:
    explicit Inputs(const std::vector<std::string>& files) : several_(files.size() > 1) {
        std::set<std::string> stems;
        for (const std::string& file : files) stems.insert(stem_of(file));
        for (const std::string& file : files) {
            const std::string name = file == "-" ? "standard input" : file;
            const Json json = load_json(file);
            add(Node(json, name), stems.size() == files.size() ? stem_of(file) : file);
        }
    }

    SweepReader sweep;
    std::vector<PlottedRun> runs;
    std::vector<std::string> names;  ///< of the files that are no sweep

private:
    static std::string stem_of(const std::string& file) {
        return file == "-" ? "result" : std::filesystem::path(file).stem().string();
    }

    void add(const Node& file, const std::string& name) {
        const auto study = file.find("study");
        if (study && study->text() != "sweep") {
            file.fail(fmt::format("holds no series; draw it with ttlsim {} --plot", study->text()));
        }
        if (study) return sweep.add(file);

        names.push_back(name);
        const std::string prefix = several_ ? name + ", " : "";
        if (const auto seeds = file.find("runs")) {
            for (const Node& run : seeds->items()) add_run(run, prefix + "seed " + run.at("seed").text());
        } else if (const auto real = file.find("real")) {
            add_run(*real, prefix + "real");
            add_run(file.at("model"), prefix + "model");
        } else {
            add_run(file, several_ ? name : "");
        }
    }

    void add_run(const Node& node, std::string label) {
        const Result& result = results_.emplace_back(read_result(node));
        if (result.series.t_s.empty()) node.fail("has no series to draw");
        runs.push_back({std::move(label), &result});
    }

    bool several_;
    std::deque<Result> results_;
};

chart::Recipe recipe_of_sweep(const Grid& grid, const Subject& subject) {
    std::string command = fmt::format("ttlsim sweep {}", chart::own_file);
    for (const auto& [path, values] : grid.axes) {
        command += " --vary " + shell_word(fmt::format("{}={}", path, fmt::join(values, ",")));
    }
    if (grid.seeds > 1) command += fmt::format(" --seeds {}", grid.seeds);
    return {command + " --plot again.html", {subject.scenario}, subject.name};
}

/// A real server's recording cannot be made again so; its scenario then gives the model's run.
chart::Recipe recipe_of_runs(std::span<const PlottedRun> runs, const std::string& title) {
    chart::Recipe recipe{.title = title};
    std::string files;
    for (const PlottedRun& run : runs) {
        recipe.scenarios.push_back(format_json(scenario_json(run.result->scenario, Defaults::left_out)));
        const std::size_t number = recipe.scenarios.size();
        recipe.commands += fmt::format("ttlsim run '{}#{}' -o again-{}.json\n", chart::own_file, number, number);
        files += fmt::format(" again-{}.json", number);
    }
    recipe.commands += fmt::format("ttlsim plot{} --title {} -o again.html", files, shell_word(title));
    return recipe;
}

chart::Page page_of(SweepReader reader) {
    const Subject subject = reader.subject();
    const std::size_t missing = reader.missing_runs();
    const Sweep sweep = std::move(reader).sweep();
    chart::Page page = sweep_page(sweep, telling_measures(sweep.cells), subject, recipe_of_sweep(sweep.grid, subject));
    if (missing > 0) {
        page.lead = fmt::format("Shards are missing: these files lack {} of the sweep's {} runs.", missing,
                                sweep.grid.cell_count() * sweep.grid.seeds);
        page.findings.insert(page.findings.begin(), page.lead);
        print_note(page.lead);
    }
    return page;
}

ExitStatus plot_action(const Arguments& arguments) {
    const std::optional<OutputFile> output = output_file(arguments, "output", {".svg", ".html"});
    if (!output) throw InputError("plot needs -o FILE.svg or -o FILE.html");

    Inputs inputs(arguments.operands);
    if (inputs.sweep.empty() == inputs.runs.empty()) {
        throw InputError(inputs.runs.empty() ? "these files hold no run" : "plot takes results or one sweep, not both");
    }
    const std::optional<std::string> title = arguments.text("title");
    if (inputs.runs.empty()) {
        chart::Page page = page_of(std::move(inputs.sweep));
        if (title) page.title = *title;
        write_page(*output, page);
    } else {
        const std::string name = title.value_or(in_words(inputs.names));
        write_page(*output, plot_page(name, recipe_of_runs(inputs.runs, name), inputs.runs));
    }
    return ExitStatus::done;
}

}  // namespace

Subcommand plot_command() {
    return {.name = "plot",
            .summary = "draw saved results as a chart or a report",
            .usage = {"RESULT... -o FILE [--title TEXT]"},
            .description =
                "Draws JSON files that run, sweep or verify saved. One run is broken down into live and dead; several "
                "are overlaid. The shards of a sweep, in any order, are drawn as that sweep. An SVG file holds the "
                "charts; an HTML report adds findings, read-out, zoom, the table and the scenario, and works offline.",
            .operands = {"RESULT", 1, Subcommand::Operands::any},
            .options = {output_option("the chart (.svg) or report (.html); - prints the SVG"),
                        {"title", "TEXT", "in place of the name of the file or scenario"}},
            .examples = {{"Overlay two runs", "ttlsim plot before.json after.json -o both.svg"},
                         {"Join the shards of a sweep", "ttlsim plot part-*.json -o sweep.html"}},
            .run = plot_action};
}

}  // namespace ttlsim
