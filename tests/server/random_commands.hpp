#pragma once

#include <string>
#include <string_view>

#include "command/table.hpp"
#include "core/random.hpp"

namespace ttlsim {

/// A line for `send`, made up from the command's own usage, so that a new row of the table is sent without a word
/// here. Many lines have a mistake.
std::string random_line(const Command& command, std::string_view key, Random& random);

}  // namespace ttlsim
