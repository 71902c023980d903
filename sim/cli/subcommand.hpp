#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"

namespace ttlsim {

enum class ExitStatus {
    done = 0,
    missed = 1,     ///< an expectation or a tolerance was missed, or `solve` found nothing
    bad_input = 2,  ///< any InputError
    trouble = 3,    ///< any other exception: I/O, memory, a real server
};

struct Option {
    std::string_view name;   ///< without dashes
    std::string_view value;  ///< its placeholder, such as "FILE"; empty for a switch
    std::string_view help;
    bool repeats = false;
    char letter = 0;  ///< the short form, if it has one
};

/// A parsed command line. Every failure is an InputError that names the option.
class Arguments {
public:
    std::vector<std::string> operands;
    std::map<std::string, std::vector<std::string>, std::less<>> options;

    [[nodiscard]] bool has(std::string_view option) const { return options.contains(option); }
    [[nodiscard]] std::vector<std::string> all(std::string_view option) const;
    [[nodiscard]] std::optional<std::string> text(std::string_view option) const;
    [[nodiscard]] std::optional<std::uint64_t> whole(std::string_view option, std::uint64_t low,
                                                     std::uint64_t high) const;

    /// The option's value through a parser such as parse_duration, or nothing if it was not given.
    template <typename Parser>
    auto parse(std::string_view option, const Parser& parser) const -> std::optional<decltype(parser(""))> {
        const std::optional<std::string> given = text(option);
        if (!given) return std::nullopt;
        return at_place("--" + std::string(option), [&] { return parser(*given); });
    }

    [[noreturn]] static void fail(std::string_view option, std::string_view cause);
};

struct Example {
    std::string_view purpose;
    std::string_view command;  ///< whole, from "ttlsim"
};

/// All that the parser, --help, the man page and bash completion know of a subcommand.
/// To add one, define `Subcommand NAME_command()` in cli/NAME_command.cpp; the build finds it.
struct Subcommand {
    struct Operands {
        static constexpr std::size_t any = std::numeric_limits<std::size_t>::max();

        std::string_view name;  ///< "SCENARIO"
        std::size_t least = 0;
        std::size_t most = 0;
    };

    std::string_view name;
    std::string_view summary;             ///< one line, in lower case, with no full stop
    std::vector<std::string_view> usage;  ///< each form, after "ttlsim NAME "
    std::string_view description;         ///< one paragraph
    Operands operands;
    std::vector<Option> options;  ///< --help is added
    std::vector<Example> examples;
    ExitStatus (*run)(const Arguments&) = nullptr;
};

/// By name.
std::span<const Subcommand> subcommands();

/// `words` follow the subcommand's name. Operands are not counted if --help is among them.
Arguments parse_arguments(const Subcommand& subcommand, const std::vector<std::string>& words);

// All of these are made from the descriptions of the subcommands, so they cannot fall out of step.

std::string main_help();
std::string subcommand_help(const Subcommand& subcommand);
std::string man_page();
std::string bash_completion();

}  // namespace ttlsim
