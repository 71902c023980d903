#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>

#include "cli/subcommand.hpp"
#include "cli/terminal.hpp"
#include "io/output_file.hpp"
#include "scenario/document.hpp"
#include "study/cell.hpp"

namespace ttlsim {

inline constexpr Subcommand::Operands scenario_operand{"SCENARIO", 1, 1};

inline constexpr Option set_option{"set", "PATH=VALUE", "change the scenario, as in server.hz=100", true};
inline constexpr Option seed_option{"seed", "N", "use this seed in place of the scenario's"};
inline constexpr Option one_in_option{
    "one-in", "N", "simulate one key in N, a power of two; 1 is the whole run, and auto the default"};
inline constexpr Option jobs_option{"jobs", "N", "runs at once; by default, one a core", false, 'j'};
inline constexpr Option plot_option{"plot", "FILE", "draw a chart (.svg) or write a report (.html)"};

constexpr Option output_option(std::string_view help) {
    return {"output", "FILE", help, false, 'o'};
}

/// Applies --set, --seed and --one-in.
void apply_settings(Document& document, const Arguments& arguments);

/// The first operand, with --set, --seed and --one-in applied.
Document load_scenario(const Arguments& arguments);

/// Reads the document and checks its conditions, so that all that is wrong with it shows before a run.
Scenario checked_scenario(const Document& document);

/// Throws InputError if a run that needs so much cannot fit in memory.
void require_room(Bytes needed);

/// Takes --jobs and the memory that is available, and shows a progress bar with that label.
Workers workers(const Arguments& arguments, std::string label);

/// Says how long the work will take, if that is long. It is `run_s` in all, in runs that may go side by side.
void announce(double run_s, std::size_t runs, const Workers& workers);

/// The file that `option` names, if it was given. Refuses one that cannot be written, one that is also an input or
/// the other output, and one with an extension that is not among `extensions` (".json"), where a last "" allows none.
std::optional<OutputFile> output_file(const Arguments& arguments, std::string_view option,
                                      std::initializer_list<std::string_view> extensions);

}  // namespace ttlsim
