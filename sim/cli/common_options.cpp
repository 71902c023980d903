#include "cli/common_options.hpp"

#include <algorithm>
#include <limits>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/memory.hpp"
#include "core/system.hpp"
#include "io/file_claims.hpp"
#include "run/gate/condition.hpp"

namespace ttlsim {

void apply_settings(Document& document, const Arguments& arguments) {
    for (const std::string& assignment : arguments.all("set")) document.set(assignment);
    for (const std::string& one_in : arguments.all("one-in")) document.set("one_in", one_in);
    if (const auto seed = arguments.whole("seed", 0, std::numeric_limits<std::uint64_t>::max())) {
        document.set("seed", std::to_string(*seed));
    }
}

Document load_scenario(const Arguments& arguments) {
    Document document = Document::load(arguments.operands.at(0));
    apply_settings(document, arguments);
    return document;
}

Scenario checked_scenario(const Document& document) {
    Scenario scenario = document.read();
    for (const ClientSpec& client : scenario.clients) {
        if (client.trace) claim_for_reading(client.trace->file);  // long before a run opens it
    }
    at_place(document.name() + ": expect", [&] { check_expectations(scenario); });
    return scenario;
}

void require_room(Bytes needed) {
    require_memory(needed, "this run", "use fewer keys, or a machine with more memory");
}

Workers workers(const Arguments& arguments, std::string label) {
    return {.jobs = static_cast<unsigned>(arguments.whole("jobs", 1, 1024).value_or(usable_cores())),
            .memory = available_memory(),
            .progress = progress_bar(std::move(label))};
}

void announce(double run_s, std::size_t runs, const Workers& workers) {
    const double seconds = run_s / static_cast<double>(std::clamp<std::size_t>(runs, 1, workers.jobs));
    if (seconds <= to_seconds(long_wait)) return;
    print_note(fmt::format("this may take about {}; a larger --one-in is quicker, and less exact",
                           humanize(seconds, Unit::seconds)));
}

std::optional<OutputFile> output_file(const Arguments& arguments, std::string_view option,
                                      std::initializer_list<std::string_view> extensions) {
    const std::optional<std::string> name = arguments.text(option);
    if (!name) return std::nullopt;
    OutputFile file(*name);
    if (!file.is_stdout() && std::ranges::count(extensions, file.extension()) == 0) {
        const std::span named(extensions.begin(), std::ranges::find(extensions, ""));
        Arguments::fail(option, fmt::format("the name {} must end in {}", *name, fmt::join(named, " or ")));
    }
    const auto other = arguments.text(option == "plot" ? "output" : "plot");
    if (other && (file.replaces(*other) || (file.is_stdout() && *other == "-"))) {
        throw InputError(fmt::format("--output and --plot both name {}", *name));
    }
    return file;
}

}  // namespace ttlsim
