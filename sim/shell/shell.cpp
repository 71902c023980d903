#include "shell/shell.hpp"

#include <algorithm>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>

#include "core/error.hpp"
#include "core/text.hpp"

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

bool can_be_refused(const Call& call, const Version& version) {
    return std::ranges::any_of(call.actions, [&](const Action& action) {
        const Detail& detail = call.details[static_cast<std::size_t>(&action - call.actions.data())];
        return can_be_refused(action.op, action.ttl.effect, &detail, version.collections.refuses_field_ttls_when_full);
    });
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
        const std::size_t count = call.arguments.size();
        if (count < command->fewest_arguments || count > command->most_arguments) call.refuse_count();
        if (name == "multi" || name == "exec" || name == "discard") return steer_transaction(name);
        return transaction_ ? queue(*command, call, line) : run(*command, call);
    } catch (const ErrorReply& error) {
        if (transaction_) transaction_->is_doomed = true;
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
    } catch (const ErrorReply&) {
        // A full server refuses a command before it reads the arguments.
        if (can_be_refused(call, server_.version()) && server_.is_full())
            throw ErrorReply(std::string(out_of_memory_error));
        throw;
    }
    if (call.answer == Answer::none)
        throw ErrorReply("ERR the model keeps too little to answer this form of the command");
    return answer(call, server_);
}

Response Shell::queue(const Command& command, Call& call, std::string_view line) {
    try {
        command.parse(call.arguments, call);
    } catch (const ErrorReply&) {
        // EXEC will give the error.
        server_.console().call({.op = Op::ping});
    }
    const Version& version = server_.version();
    const bool is_refusable = can_be_refused(call, version);
    Transaction& transaction = transaction_.value();
    transaction.can_be_refused |= is_refusable;
    if (server_.is_full() && (is_refusable || version.refuses_any_transaction))
        throw ErrorReply(std::string(out_of_memory_error));
    transaction.lines.emplace_back(line);
    return {Response::Kind::status, "QUEUED"};
}

Response Shell::steer_transaction(std::string_view name) {
    if (name == "multi") {
        if (transaction_) return Response::error("ERR MULTI calls can not be nested");
        transaction_ = Transaction{};
        return Response::ok();
    }
    if (!transaction_) return Response::error(fmt::format("ERR {} without MULTI", name == "exec" ? "EXEC" : "DISCARD"));
    const Transaction transaction = std::move(*transaction_);
    transaction_.reset();
    if (name == "discard") return Response::ok();
    if (transaction.can_be_refused && server_.is_full()) {
        return Response::error(fmt::format("EXECABORT Transaction discarded because of: {}", out_of_memory_error));
    }
    if (transaction.is_doomed) return Response::error("EXECABORT Transaction discarded because of previous errors.");

    // Inside a transaction nothing is evicted or refused.
    server_.suspend_maxmemory(true);
    std::vector<Response> replies;
    replies.reserve(transaction.lines.size());
    for (const std::string& line : transaction.lines) replies.push_back(execute(line).value_or(Response{}));
    server_.suspend_maxmemory(false);
    return Response::array(std::move(replies));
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
