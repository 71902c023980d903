// The commands on streams. The model keeps the size and the millisecond of each entry, and no consumer groups.
#include <algorithm>
#include <array>

#include "command/rows/rows.hpp"
#include "core/text.hpp"

namespace ttlsim::rows {
namespace {

[[noreturn]] void refuse_id() {
    throw ErrorReply("ERR Invalid stream ID specified as stream command argument");
}

/// The millisecond of an ID.
Atom entry_time(const Call& call, std::string_view word) {
    if (call.placeholders == nullptr) {
        if (word == "*") return Atom::of_integer(call.unix_time.count());
        const std::size_t dash = word.find('-');
        const std::optional<std::int64_t> time = to_number<std::int64_t>(word.substr(0, dash));
        const std::string_view sequence = dash == std::string_view::npos ? "0" : word.substr(dash + 1);
        if (!time || (sequence != "*" && !to_number<std::uint64_t>(sequence))) refuse_id();
        return Atom::of_integer(*time);
    }
    if (word == "*") return {.kind = Atom::Kind::now};
    try {
        return call.integer(word.substr(0, word.starts_with('{') ? word.find('}') + 1 : word.find('-')));
    } catch (const ErrorReply&) {
        refuse_id();
    }
}

/// Consumes `MAXLEN|MINID [=|~] threshold [LIMIT count]`, if `rest` starts with it.
std::optional<Detail> take_trimming(const Call& call, Words& rest) {
    const std::string rule = lower_case(rest[0]);
    if (rest.size() < 2 || (rule != "maxlen" && (rule != "minid" || !call.dialect.has({602})))) return std::nullopt;
    Detail trim{.typed = true, .by_score = rule == "minid", .approximate = rest[1] == "~"};
    rest = rest.subspan(rest.size() > 2 && (trim.approximate || rest[1] == "=") ? 2 : 1);
    trim.atoms = {trim.by_score ? entry_time(call, rest[0]) : call.integer(rest[0])};
    if (!trim.by_score && trim.atoms[0].id < 0) throw ErrorReply("ERR The MAXLEN argument must be >= 0.");
    rest = rest.subspan(1);
    if (rest.size() >= 2 && lower_case(rest[0]) == "limit") {
        if (!trim.approximate) throw ErrorReply("ERR syntax error, LIMIT cannot be used without the special ~ option");
        trim.atoms.push_back(call.integer(rest[1]));
        rest = rest.subspan(2);
    }
    return trim;
}

void xadd(Call& call) {
    call.on(Op::push, ValueType::stream);
    std::optional<Detail> trim;
    Words rest = call.arguments.subspan(1);
    while (!rest.empty()) {
        if (lower_case(rest[0]) == "nomkstream" && call.dialect.has({602})) {
            call.actions.back().only_if.xx = true;
            rest = rest.subspan(1);
        } else if (std::optional<Detail> taken = take_trimming(call, rest)) {
            trim = std::move(taken);
        } else {
            break;
        }
    }
    if (rest.empty()) call.refuse_count();
    call.details.back().atoms = {entry_time(call, rest[0])};
    if (rest.size() < 3 || rest.size() % 2 == 0) call.refuse_count();
    call.actions.back().value = rest[0];
    add_atoms(call, rest.subspan(1));
    if (!trim) return;
    call.on(Op::keep, ValueType::stream) = std::move(*trim);
    call.actions.back().link = Link::then;
}

void xtrim(Call& call) {
    Words rest = call.arguments.subspan(1);
    std::optional<Detail> trim = take_trimming(call, rest);
    if (!trim || !rest.empty()) refuse_syntax();
    call.on(Op::keep, ValueType::stream) = std::move(*trim);
}

void xdel(Call& call) {
    call.on(Op::pop, ValueType::stream).atoms = {Atom::of_integer(std::ssize(call.arguments) - 1)};
}

void xread(Call& call) {
    const auto marker = std::ranges::find(call.arguments, "streams", lower_case);
    const auto rest = static_cast<std::size_t>(call.arguments.end() - marker);
    if (rest < 3 || rest % 2 == 0) refuse_syntax();
    for (const std::string_view key : Words(marker + 1, rest / 2)) call.on(Op::length, ValueType::stream, key);
}

/// `subcommand key ...`
void on_second_word(Call& call) {
    call.on(Op::probe, ValueType::stream, call.arguments[1]);
}

}  // namespace

std::span<const Command> streams() {
    constexpr ValueType stream = ValueType::stream;
    static constexpr auto table = std::to_array<Command>({
        {"xadd", "key [NOMKSTREAM] [MAXLEN|MINID [=|~] threshold [LIMIT count]] *|id field value...", 4, any, xadd,
         Answer::entry_id},
        {"xtrim", "key MAXLEN|MINID [=|~] threshold [LIMIT count]", 3, any, xtrim, Answer::number},
        {"xlen", "key", 1, 1, on_key<Op::length, stream>, Answer::number},
        {"xdel", "key id...", 2, any, xdel},
        {"xrange", "key start end [COUNT count]", 3, 5, read_some<stream, 10>},
        {"xrevrange", "key end start [COUNT count]", 3, 5, read_some<stream, 10>},
        {"xread", "[option...] STREAMS key... id...", 3, any, xread},
        {"xreadgroup", "GROUP group consumer [option...] STREAMS key... id...", 6, any, xread},
        {"xack", "key group id...", 3, any, on_key<Op::probe, stream>},
        {"xpending", "key group [option...]", 2, any, on_key<Op::length, stream>},
        {"xclaim", "key group consumer idle id...", 5, any, on_key<Op::probe, stream>},
        {"xautoclaim", "key group consumer idle start...", 5, any, on_key<Op::probe, stream>, Answer::none, {602}},
        {"xgroup", "subcommand key...", 2, any, on_second_word},
        {"xinfo", "subcommand key...", 2, any, on_second_word},
    });
    return table;
}

}  // namespace ttlsim::rows
