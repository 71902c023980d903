#include <csignal>
#include <new>
#include <string>
#include <system_error>
#include <vector>

#include <fmt/format.h>

#include "cli/subcommand.hpp"
#include "cli/terminal.hpp"
#include "core/names.hpp"
#include "core/release.hpp"
#include "io/output_file.hpp"

namespace ttlsim {
namespace {

ExitStatus show(std::string_view text) {
    write_stdout(text);
    return ExitStatus::done;
}

ExitStatus dispatch(const std::vector<std::string>& words) {
    if (words.empty()) {
        write_stderr(main_help());
        return ExitStatus::bad_input;
    }
    const std::string& first = words.front();
    if (first == "--version") return show(fmt::format("ttlsim {}\n", release()));
    if (first == "--man") return show(man_page());
    if (first == "--bash") return show(bash_completion());
    if (first == "--help" || first == "-h" || first == "help") {
        return show(words.size() == 1 ? main_help() : subcommand_help(find_named(subcommands(), words[1], "command")));
    }
    const Subcommand& subcommand = find_named(subcommands(), first, "command");
    const Arguments arguments = parse_arguments(subcommand, {words.begin() + 1, words.end()});
    return arguments.has("help") ? show(subcommand_help(subcommand)) : subcommand.run(arguments);
}

ExitStatus dispatch_and_report(const std::vector<std::string>& words) {
    try {
        return dispatch(words);
    } catch (const InputError& error) {
        print_error(error.what());
        return ExitStatus::bad_input;
    } catch (const std::bad_alloc&) {
        print_error("out of memory; use fewer keys, samples or jobs, or allow the process more memory");
    } catch (const std::system_error& error) {
        if (error.code() == std::errc::resource_unavailable_try_again) {
            print_error(
                fmt::format("{}; a limit on memory or threads may be too low, so try fewer --jobs", error.what()));
        } else if (error.code() != std::errc::broken_pipe) {  // a reader such as `head` has seen enough
            print_error(error.what());
        }
    } catch (const std::exception& error) {
        print_error(error.what());
    }
    return ExitStatus::trouble;
}

}  // namespace
}  // namespace ttlsim

int main(int argc, char** argv) {
    // A closed pipe or a file size limit then fails the write, which unwinds and cleans up.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    return static_cast<int>(ttlsim::dispatch_and_report({argv + 1, argv + argc}));
}
