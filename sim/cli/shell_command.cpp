#include <cstdio>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include "cli/common_options.hpp"
#include "shell/shell.hpp"

namespace ttlsim {
namespace {

constexpr std::size_t longest_line = std::size_t{64} << 20U;
constexpr std::uint64_t latest_start_s = 100'000'000'000;

/// Takes no more from standard input than the line, so that each is answered before the next is written.
std::optional<std::string> read_line() {
    std::string line;
    for (int byte = std::getchar(); byte != '\n' && byte != '\r'; byte = std::getchar()) {
        if (byte == EOF) return line.empty() ? std::nullopt : std::optional(line);
        if (line.size() == longest_line) throw InputError("standard input has a line of more than 64 MiB");
        line += static_cast<char>(byte);
    }
    return line;
}

ShellSetup requested_setup(const Arguments& arguments) {
    Document document(Json::object(), "shell");
    if (const std::optional<std::string> version = arguments.text("server")) document.set("server.version", *version);
    apply_settings(document, arguments);
    for (const auto& [name, value] : document.json().items()) {
        if (name != "server" && name != "machine" && name != "seed") {
            Arguments::fail("set", fmt::format("the shell takes server, machine and seed, not {}", name));
        }
    }
    const Scenario scenario = document.read_maybe_empty();
    ShellSetup setup{.settings = scenario.server, .machine = scenario.machine, .seed = scenario.seed};
    if (const auto start_s = arguments.whole("start-time", 0, latest_start_s))
        setup.start = std::chrono::seconds{*start_s};
    return setup;
}

ExitStatus shell_action(const Arguments& arguments) {
    Shell shell(requested_setup(arguments));
    const bool is_typed = ::isatty(STDIN_FILENO) != 0;
    if (is_typed) write_stderr("SLEEP 6s passes time, HELP lists the commands, and QUIT leaves.\n");
    for (bool is_first = true; !shell.has_quit(); is_first = false) {
        if (is_typed) write_stderr(shell.prompt());
        std::optional<std::string> line = read_line();
        if (!line) {
            if (is_typed) write_stderr("\n");
            break;
        }
        if (is_first && (line->starts_with("\xff\xfe") || line->starts_with("\xfe\xff"))) {
            throw InputError("standard input is UTF-16; save the commands as UTF-8");
        }
        if (is_first && line->starts_with("\xef\xbb\xbf")) line->erase(0, 3);
        if (const std::optional<Response> response = shell.execute(*line)) write_stdout(render(*response));
    }
    return ExitStatus::done;
}

}  // namespace

Subcommand shell_command() {
    return {.name = "shell",
            .summary = "type commands at a simulated server, as in redis-cli",
            .usage = {"[OPTION]..."},
            .description =
                "Reads one command a line, typed or piped, and answers as redis-cli --no-raw would. The server is the "
                "one that scenarios run on, and its clock is virtual: SLEEP 6s passes six seconds at once. HELP lists "
                "the commands.",
            .options = {{"server", "VERSION", "the server to model, such as redis-7.2 or valkey-9.1"},
                        set_option,
                        seed_option,
                        {"start-time", "SECONDS", "the Unix time at the start; by default the start of 2026"}},
            .examples = {{"See a key outlive its deadline",
                          R"(ttlsim shell --set server.active-expire=no <<< $'SET s v EX 5\nSLEEP 6s\nDBSIZE\nGET s')"},
                         {"Try another server", "ttlsim shell --server valkey-9.1"}},
            .run = shell_action};
}

}  // namespace ttlsim
