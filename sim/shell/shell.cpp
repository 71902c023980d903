#include "shell/shell.hpp"

#include <algorithm>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>

#include "core/error.hpp"
#include "io/text.hpp"

namespace ttlsim {
namespace {

/// Leaves the model's clock room for deadlines.
constexpr Duration longest_session = std::chrono::years{50};

Response help(Dialect dialect) {
    std::string text;
    for (const Command& command : command_table()) {
        if (command.answer == Answer::none || !dialect.has(command.since)) continue;
        text += trim(fmt::format("{} {}", boost::to_upper_copy(std::string(command.name)), command.usage));
        text += '\n';
    }
    return {Response::Kind::report, text + "SLEEP duration\nQUIT\n"};
}

[[noreturn]] void refuse_unknown(const Call& call, std::string_view typed) {
    constexpr std::size_t longest = 128;
    const bool is_modern = call.dialect.has({700});
    const auto quote = [&](std::string_view word) { return fmt::format("{0}{1}{0}", is_modern ? '\'' : '`', word); };
    const std::string error = "ERR unknown command " + quote(typed.substr(0, longest));
    if (call.arguments.empty() && call.dialect.has({806, Since::none})) throw ErrorReply(error);
    std::string shown;
    for (const std::string_view word : call.arguments) {
        if (shown.size() < longest) shown += quote(word.substr(0, longest - shown.size())) + (is_modern ? " " : ", ");
    }
    throw ErrorReply(error + ", with args beginning with: " + shown);
}

}  // namespace

Shell::Shell(const ShellSetup& setup)
    : server_(setup.settings, setup.machine, setup.seed, setup.start), longest_sleep_(setup.longest_sleep) {}

std::optional<Response> Shell::execute(std::string_view line) {
    if (trim(line).starts_with('#')) return std::nullopt;
    if (!splitter_.split(line)) return Response{Response::Kind::status, "Invalid argument(s)"};
    const Words words = splitter_.words();
    if (words.empty()) return std::nullopt;

    const std::string name = lower_case(words[0]);
    Call call{server_.version(), server_.unix_time(), name, words.subspan(1)};
    if (call.name == "quit" || call.name == "exit") {
        has_quit_ = true;
        return std::nullopt;
    }
    try {
        if (call.name == "help") return help(call.dialect);
        if (call.name == "sleep") return sleep(call);
        const Command* command = find_command(name, call.dialect);
        if (command == nullptr || command->answer == Answer::none) refuse_unknown(call, words[0]);
        return run(*command, call);
    } catch (const ErrorReply& error) {
        return Response::error(error.what());
    } catch (const InputError& error) {
        return Response::error(fmt::format("ERR {}", error.what()));
    }
}

Response Shell::run(const Command& command, Call& call) {
    try {
        command.parse(call.arguments, call);
    } catch (const ErrorAfterLookup&) {
        if (server_.get(call.arguments[0])) throw;
        return {};
    }
    return answer(command.answer, call, server_);
}

std::string Shell::prompt() const {
    return fmt::format("{}{} t={:.3f}s> ", server_.version().name,
                       server_.db() == 0 ? "" : fmt::format("[{}]", server_.db()), to_seconds(server_.uptime()));
}

Response Shell::sleep(const Call& call) {
    if (call.arguments.size() != 1) call.refuse_count();
    const Duration length = parse_duration(call.arguments[0]);
    if (length > longest_sleep_) throw ErrorReply("ERR one SLEEP can last at most " + spell_duration(longest_sleep_));
    if (server_.uptime() + length > longest_session) throw ErrorReply("ERR the virtual clock ends after 50 years");
    server_.console().sleep(length);
    return Response::ok();
}

}  // namespace ttlsim
