#include "cli/subcommand.hpp"

#include <algorithm>

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/value_semantic.hpp>
#include <fmt/format.h>

#include "core/names.hpp"
#include "core/units.hpp"

namespace ttlsim {
namespace {

namespace po = boost::program_options;

std::vector<po::option> tokenize(const Subcommand& subcommand, const std::vector<std::string>& words) {
    po::options_description known;
    known.add_options()("help,h", "");
    for (const Option& option : subcommand.options) {
        std::string names(option.name);
        if (option.letter != 0) names += {',', option.letter};
        known.add_options()(names.c_str(), new po::untyped_value(option.value.empty()));
    }
    try {
        // An abbreviation that works today would break a script once a new option starts the same way.
        const int style = po::command_line_style::unix_style & ~po::command_line_style::allow_guessing;
        return po::command_line_parser(words).options(known).style(style).run().options;
    } catch (const po::unknown_option& error) {
        std::vector<std::string> names{"--help"};
        for (const Option& option : subcommand.options) names.push_back(fmt::format("--{}", option.name));
        const std::string given = error.get_option_name();
        refuse_name("option", given.substr(0, given.find('=')),
                    std::vector<std::string_view>(names.begin(), names.end()));
    } catch (const po::error& error) {
        throw InputError(error.what());
    }
}

}  // namespace

#define TTLSIM_SUBCOMMAND(describe) Subcommand describe();
#include "subcommands.inc"
#undef TTLSIM_SUBCOMMAND

std::span<const Subcommand> subcommands() {
    static const std::vector<Subcommand> table{
#define TTLSIM_SUBCOMMAND(describe) describe(),
#include "subcommands.inc"
#undef TTLSIM_SUBCOMMAND
    };
    return table;
}

std::vector<std::string> Arguments::all(std::string_view option) const {
    const auto found = options.find(option);
    return found == options.end() ? std::vector<std::string>{} : found->second;
}

std::optional<std::string> Arguments::text(std::string_view option) const {
    std::vector<std::string> values = all(option);
    if (values.empty()) return std::nullopt;
    return std::move(values.front());
}

std::optional<std::uint64_t> Arguments::whole(std::string_view option, std::uint64_t low, std::uint64_t high) const {
    return parse(option, [&](std::string_view given) { return parse_whole(given, low, high); });
}

void Arguments::fail(std::string_view option, std::string_view cause) {
    throw InputError(fmt::format("--{}: {}", option, cause));
}

Arguments parse_arguments(const Subcommand& subcommand, const std::vector<std::string>& words) {
    Arguments arguments;
    for (const po::option& token : tokenize(subcommand, words)) {
        auto& values = token.string_key.empty() ? arguments.operands : arguments.options[token.string_key];
        values.insert(values.end(), token.value.begin(), token.value.end());
    }
    if (arguments.has("help")) return arguments;

    for (const Option& option : subcommand.options) {
        if (!option.repeats && arguments.all(option.name).size() > 1) Arguments::fail(option.name, "give it only once");
    }
    const auto& [name, least, most] = subcommand.operands;
    if (arguments.operands.size() < least) {
        throw InputError(fmt::format("{0} needs a {1}; see ttlsim {0} --help", subcommand.name, name));
    }
    if (arguments.operands.size() > most) {
        throw InputError(
            fmt::format("unexpected argument \"{}\"; see ttlsim {} --help", arguments.operands[most], subcommand.name));
    }
    return arguments;
}

}  // namespace ttlsim
