#pragma once

#include <filesystem>

#include "scenario/json.hpp"
#include "server/config/machine.hpp"

namespace ttlsim {

/// A machine profile file: {"format", "profile", "slowdown", "costs", "growth"}. Its writer may add a member
/// "measured", with any notes on how the profile came about.
Json machine_file_json(const Machine& machine);

/// Costs that the file leaves out are the reference machine's. Throws InputError.
Machine load_machine_file(const std::filesystem::path& file);

}  // namespace ttlsim
