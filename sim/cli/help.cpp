#include <algorithm>
#include <array>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "cli/subcommand.hpp"
#include "core/release.hpp"
#include "core/text.hpp"
#include "scenario/document.hpp"

namespace ttlsim {
namespace {

constexpr std::size_t page_width = 80;

constexpr std::string_view about_ttlsim =
    "ttlsim predicts what a Redis or Valkey server does when keys expire: when the memory comes back, which writes "
    "are refused, which live keys are evicted, and what would help.";

constexpr auto first_steps = std::to_array<Example>({
    {"Watch five million keys die together", "ttlsim run cliff-5m"},
    {"Ask about a cliff of your own", "ttlsim run --keys 20M --value-bytes 200"},
    {"Compare two settings", "ttlsim sweep cliff-5m --vary server.hz=10,100"},
});

constexpr auto exit_statuses = std::to_array<std::string_view>({
    "done",
    "an expectation or a tolerance was missed, or solve found nothing",
    "bad input or usage",
    "anything else, such as a full disk or a real server that failed",
});

/// "-o, --output FILE"
std::string synopsis(const Option& option) {
    return fmt::format("{}--{}{}{}", option.letter != 0 ? fmt::format("-{}, ", option.letter) : "", option.name,
                       option.value.empty() ? "" : " ", option.value);
}

std::string explanation(const Option& option) {
    return fmt::format("{}{}", option.help, option.repeats ? " (repeatable)" : "");
}

std::string examples_help(std::span<const Example> examples) {
    std::string text = "\nExamples:\n";
    for (const Example& example : examples) text += fmt::format("  # {}\n  {}\n", example.purpose, example.command);
    return text;
}

/// Text that roff shows as it is, and that can be pasted back into a shell.
std::string roff(std::string_view text) {
    std::string escaped(text);
    boost::replace_all(escaped, "\\", "\\e");
    boost::replace_all(escaped, "-", "\\-");
    boost::replace_all(escaped, "'", "\\(aq");
    return "\\&" + escaped;
}

std::string man_section(const Subcommand& subcommand) {
    std::string text = fmt::format(".SS {}\n", subcommand.name);
    for (const std::string_view form : subcommand.usage) {
        text += fmt::format(".B ttlsim {}\n{}\n.br\n", subcommand.name, roff(form));
    }
    text += fmt::format(".PP\n{}\n", roff(subcommand.description));
    for (const Option& option : subcommand.options) {
        text += fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(synopsis(option)), roff(explanation(option)));
    }
    for (const Example& example : subcommand.examples) {
        text += fmt::format(".PP\n{}\n.RS\n.EX\n{}\n.EE\n.RE\n", roff(example.purpose), roff(example.command));
    }
    return text;
}

}  // namespace

std::string main_help() {
    std::string text = wrap(about_ttlsim, page_width) + "\nUsage: ttlsim COMMAND [ARGUMENT]...\n\nCommands:\n";
    for (const Subcommand& subcommand : subcommands()) {
        text += wrap(subcommand.summary, page_width, fmt::format("  {:<11}", subcommand.name));
    }
    text += examples_help(first_steps) + "\nExit status:\n";
    for (std::size_t status = 0; status < exit_statuses.size(); ++status) {
        text += fmt::format("  {}  {}\n", status, exit_statuses[status]);
    }
    return text + "\nSee also: ttlsim COMMAND --help, ttlsim --version, ttlsim --man, ttlsim --bash\n";
}

std::string subcommand_help(const Subcommand& subcommand) {
    std::string text;
    for (const std::string_view form : subcommand.usage) {
        text += wrap(form, page_width, fmt::format("{:<7}ttlsim {} ", text.empty() ? "Usage:" : "", subcommand.name));
    }
    text.append("\n").append(wrap(subcommand.description, page_width));
    if (!subcommand.options.empty()) text += "\nOptions:\n";
    std::size_t widest = 0;
    for (const Option& option : subcommand.options) widest = std::max(widest, synopsis(option).size());
    for (const Option& option : subcommand.options) {
        text += wrap(explanation(option), page_width, fmt::format("  {:<{}}  ", synopsis(option), widest));
    }
    return text + examples_help(subcommand.examples);
}

std::string man_page() {
    std::string text = fmt::format(
        ".TH TTLSIM 1 \"\" \"ttlsim {}\"\n.SH NAME\nttlsim \\- simulate key expiration in Redis and Valkey\n"
        ".SH SYNOPSIS\n.B ttlsim\nCOMMAND [ARGUMENT]...\n.SH DESCRIPTION\n{}\n.SH COMMANDS\n",
        release(), about_ttlsim);
    for (const Subcommand& subcommand : subcommands()) text += man_section(subcommand);
    text += ".SH EXIT STATUS\n";
    for (std::size_t status = 0; status < exit_statuses.size(); ++status) {
        text += fmt::format(".TP\n.B {}\n{}\n", status, exit_statuses[status]);
    }
    return text +
           ".SH ENVIRONMENT\n.TP\n.B NO_COLOR\nturns colour off\n"
           ".TP\n.B REDISCLI_AUTH\nthe password for a server that import samples\n"
           ".SH SEE ALSO\nThe manual in share/doc/ttlsim, under the installation prefix.\n";
}

std::string bash_completion() {
    std::string names;
    std::string cases;
    for (const Subcommand& subcommand : subcommands()) {
        std::string options = "--help";
        for (const Option& option : subcommand.options) options += fmt::format(" --{}", option.name);
        names += fmt::format("{} ", subcommand.name);
        cases += fmt::format("        {}) options='{}'{} ;;\n", subcommand.name, options,
                             subcommand.operands.name == "SCENARIO" ? " operands=$scenarios" : "");
    }
    std::string scenarios;
    for (const BundledScenario& scenario : bundled_scenarios()) scenarios += fmt::format(" {}", scenario.name);

    return fmt::format(R"(# bash completion for ttlsim
_ttlsim() {{
    local word=${{COMP_WORDS[COMP_CWORD]}} options='' operands='' scenarios='{}'
    case ${{COMP_WORDS[1]}} in
{}    esac
    if ((COMP_CWORD == 1)); then
        mapfile -t COMPREPLY < <(compgen -W '{}--help --version' -- "$word")
    elif [[ $word == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$options" -- "$word")
    else
        [[ ${{COMP_WORDS[COMP_CWORD - 1]}} == -* ]] && operands=''
        mapfile -t COMPREPLY < <(compgen -W "$operands" -- "$word"; compgen -f -- "$word")
    fi
}}
complete -o filenames -F _ttlsim ttlsim
)",
                       scenarios, cases, names);
}

}  // namespace ttlsim
