// The commands that name no key.
#include <array>

#include "command/rows/rows.hpp"

namespace ttlsim::rows {

std::span<const Command> server() {
    // All that the model sees of these is that they wake the server.
    constexpr auto wake = no_key<Op::ping>;
    static constexpr auto table = std::to_array<Command>({
        {"select", "database", 1, 1, wake, Answer::server},
        {"dbsize", "", 0, 0, no_key<Op::dbsize>, Answer::server},
        {"info", "[section...]", 0, any, no_key<Op::info>, Answer::server},
        {"config", "GET pattern | SET name value", 1, any, [](Call&) {}, Answer::server},
        {"debug", "SET-ACTIVE-EXPIRE 0|1", 1, any, [](Call&) {}, Answer::server},
        {"time", "", 0, 0, wake, Answer::server},
        {"ping", "[message]", 0, 1, wake, Answer::server},
        {"echo", "message", 1, 1, wake},
        {"auth", "[user] password", 1, 2, wake},
        {"hello", "[option...]", 0, any, wake},
        {"client", "subcommand...", 1, any, wake},
        {"command", "[subcommand...]", 0, any, wake},
        {"quit", "", 0, any, wake},
        {"multi", "", 0, 0, wake},
        {"exec", "", 0, 0, wake},
        {"discard", "", 0, 0, wake},
        {"watch", "key...", 1, any, wake},
        {"unwatch", "", 0, 0, wake},
        {"eval", "script numkeys...", 2, any, wake},
        {"evalsha", "sha1 numkeys...", 2, any, wake},
        {"fcall", "function numkeys...", 2, any, wake},
    });
    return table;
}

}  // namespace ttlsim::rows
