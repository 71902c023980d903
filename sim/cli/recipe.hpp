#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/subcommand.hpp"
#include "report/chart/page.hpp"
#include "scenario/document.hpp"

// Command lines that give a result again. They leave out --jobs and the names of outputs, so that a report is the same
// bytes wherever it is made.
namespace ttlsim {

/// `ttlsim run` on the scenario as it was named, with the options that edit it.
std::string run_command_line(const Arguments& arguments);

/// The subcommand on the report's own file, which holds `document`, with each of its options that is not `left_out`
/// and has not already edited that document.
chart::Recipe recipe_for(std::string_view subcommand, const Document& document, const Arguments& arguments,
                         std::vector<std::string_view> left_out = {});

}  // namespace ttlsim
