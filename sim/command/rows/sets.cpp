// The commands on sets.
#include <array>

#include "command/rows/rows.hpp"

namespace ttlsim::rows {
namespace {

void add_members(Call& call, Words members) {
    for (const std::string_view member : members) {
        call.details.back().atoms.push_back(call.atom(member));
        call.details.back().atoms.emplace_back();
    }
}

void sadd(Call& call) {
    call.on(Op::put, ValueType::set);
    add_members(call, call.arguments.subspan(1));
}

void spop(Call& call) {
    pop<ValueType::set, false>(call);
    if (call.arguments.size() > 1) call.answer = Answer::members;
}

void smove(Call& call) {
    call.on(Op::probe, ValueType::set);
    call.actions.back().only_if.xx = true;
    call.on(Op::probe, ValueType::set, call.arguments[1]);
    call.on(Op::drop, ValueType::set).atoms = {call.atom(call.arguments[2])};
    call.on(Op::put, ValueType::set, call.arguments[1]).exempt = true;
    add_members(call, call.arguments.subspan(2));
    for (Action& action : std::span(call.actions).subspan(1)) action.link = Link::then;
}

void read_each_set(Call& call) {
    for (const std::string_view key : call.arguments) {
        call.on(Op::range, ValueType::set, key).atoms = {Atom::of_integer(0), Atom::of_integer(-1)};
    }
}

}  // namespace

std::span<const Command> sets() {
    constexpr ValueType type = ValueType::set;
    static constexpr auto table = std::to_array<Command>({
        {"sadd", "key member...", 2, any, sadd, Answer::number},
        {"srem", "key member...", 2, any, on_members<Op::drop, type>, Answer::number},
        {"sismember", "key member", 2, 2, on_members<Op::fetch, type>, Answer::present},
        {"smismember", "key member...", 2, any, on_members<Op::fetch, type>, Answer::presence, {602}},
        {"scard", "key", 1, 1, on_key<Op::length, type>, Answer::number},
        {"smembers", "key", 1, 1, read_some<type>, Answer::members},
        {"spop", "key [count]", 1, 2, spop, Answer::member},
        {"smove", "source destination member", 3, 3, smove, Answer::moved},
        {"srandmember", "key [count]", 1, 2, read_some<type, 1>},
        {"sscan", "key cursor [option...]", 2, any, read_some<type, 10>},
        {"sinter", "key...", 1, any, read_each_set},
        {"sunion", "key...", 1, any, read_each_set},
        {"sdiff", "key...", 1, any, read_each_set},
    });
    return table;
}

}  // namespace ttlsim::rows
