#pragma once

#include "command/call.hpp"

// The one table of Redis commands. Each file of rows/ holds some of its rows, and the functions that they name.
namespace ttlsim {

struct Command {
    static constexpr std::size_t any = SIZE_MAX;

    std::string_view name;
    std::string_view usage;  ///< of its arguments
    std::size_t fewest_arguments = 0;
    std::size_t most_arguments = 0;
    void (*translate)(Call&) = nullptr;  ///< adds the actions, whose ops have the command's traits
    Answer answer = Answer::none;
    Since since{};

    /// Starts `call` afresh with this command. Throws ErrorReply.
    void parse(Words arguments, Call& call) const;
};

std::span<const Command> command_table();

/// In any case. Null for a command that the model or the dialect lacks.
const Command* find_command(std::string_view name, Dialect dialect = {});

}  // namespace ttlsim
