#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/subcommand.hpp"
#include "cli/terminal.hpp"
#include "core/text.hpp"
#include "io/output_file.hpp"
#include "scenario/document.hpp"
#include "scenario/json.hpp"

namespace ttlsim {
namespace {

ExitStatus list_action(const Arguments& /*arguments*/) {
    std::size_t widest = 0;
    for (const BundledScenario& scenario : bundled_scenarios()) widest = std::max(widest, scenario.name.size());

    const Style style = stdout_style();
    std::string text;
    for (const auto& [name, json] : bundled_scenarios()) {
        const std::string description = parse_json(json, name).value("description", "");
        const std::string lead = fmt::format("{:<{}}  ", name, widest);
        // In a pipe, each scenario keeps to one line.
        const std::string lines =
            wrap(first_sentence(description), style.colour ? style.width : std::string::npos, lead);
        text += style.paint(Style::bold, name) + lines.substr(name.size());
    }
    write_stdout(text);
    return ExitStatus::done;
}

}  // namespace

Subcommand list_command() {
    return {.name = "list",
            .summary = "list the bundled scenarios",
            .usage = {""},
            .description = "Lists the scenarios that come with ttlsim. Any command takes one by name, from any folder.",
            .examples = {{"See what there is", "ttlsim list"}},
            .run = list_action};
}

}  // namespace ttlsim
