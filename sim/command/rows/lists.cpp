// The commands on lists, and the timeout that other blocking commands share with them.
#include <array>

#include "command/rows/rows.hpp"
#include "core/text.hpp"

namespace ttlsim::rows {
namespace {

template <bool Reversed, bool MustExist = false>
void push(Call& call) {
    on_members<Op::push, ValueType::list>(call);
    call.details.back().reversed = Reversed;
    call.actions.back().only_if.xx = MustExist;
}

template <bool Reversed>
void list_pop(Call& call) {
    if (call.arguments.size() > 1) {
        if (!call.dialect.has({602})) call.refuse_count();
        call.answer = Answer::members_or_nil;
    }
    pop<ValueType::list, Reversed>(call);
}

bool is_right(std::string_view word) {
    const std::string side = lower_case(word);
    if (side != "left" && side != "right") refuse_syntax();
    return side == "right";
}

template <bool Blocks>
void lmove(Call& call) {
    const bool names_sides = call.name.ends_with("move");
    call.on(Op::probe, ValueType::list);
    call.actions.back().only_if.xx = true;
    call.on(Op::probe, ValueType::list, call.arguments[1]);
    Detail& source = call.on(Op::pop, ValueType::list);
    source.atoms = {Atom::of_integer(1)};
    source.reversed = !names_sides || is_right(call.arguments[2]);
    const bool to_the_right = names_sides && is_right(call.arguments[3]);
    call.on(Op::push, ValueType::list, call.arguments[1]).reversed = to_the_right;
    for (Action& action : std::span(call.actions).subspan(1)) action.link = Link::then;
    if (Blocks) wait_for(call);
}

void lindex(Call& call) {
    const Atom index = call.integer(call.arguments[1]);
    call.on(Op::range, ValueType::list).atoms = {index, index};
}

/// `key number element`
template <Op Kind>
void on_element(Call& call) {
    call.on(Kind, ValueType::list).atoms = {call.integer(call.arguments[1]), call.atom(call.arguments[2])};
}

void linsert(Call& call) {
    const std::string side = lower_case(call.arguments[1]);
    if (side != "before" && side != "after") refuse_syntax();
    call.on(Op::insert, ValueType::list).reversed = side == "after";
    add_atoms(call, call.arguments.subspan(2));
}

}  // namespace

void wait_for(Call& call) {
    constexpr double longest_s = 1e9;
    const Atom timeout = call.real(call.arguments.back(), "ERR timeout is not a float or out of range");
    if (timeout.number() < 0) throw ErrorReply("ERR timeout is negative");
    call.details.front().blocks = true;
    call.actions.front().ttl.time = std::chrono::ceil<Millis>(from_seconds(std::min(timeout.number(), longest_s)));
}

std::span<const Command> lists() {
    constexpr ValueType list = ValueType::list;
    static constexpr auto table = std::to_array<Command>({
        {"lpush", "key element...", 2, any, push<false>, Answer::number},
        {"rpush", "key element...", 2, any, push<true>, Answer::number},
        {"lpushx", "key element...", 2, any, push<false, true>, Answer::number},
        {"rpushx", "key element...", 2, any, push<true, true>, Answer::number},
        {"lpop", "key [count]", 1, 2, list_pop<false>, Answer::member},
        {"rpop", "key [count]", 1, 2, list_pop<true>, Answer::member},
        {"blpop", "key... timeout", 2, any, blocking_pop<list, false>},
        {"brpop", "key... timeout", 2, any, blocking_pop<list, true>},
        {"lmove", "source destination LEFT|RIGHT LEFT|RIGHT", 4, 4, lmove<false>, Answer::member, {602}},
        {"rpoplpush", "source destination", 2, 2, lmove<false>, Answer::member},
        {"blmove", "source destination LEFT|RIGHT LEFT|RIGHT timeout", 5, 5, lmove<true>, Answer::none, {602}},
        {"brpoplpush", "source destination timeout", 3, 3, lmove<true>},
        {"llen", "key", 1, 1, on_key<Op::length, list>, Answer::number},
        {"lrange", "key start stop", 3, 3, on_ranks<Op::range, list>, Answer::members},
        {"lindex", "key index", 2, 2, lindex, Answer::member},
        {"lpos", "key element [option...]", 2, any, read_some<list>, Answer::none, {600}},
        {"ltrim", "key start stop", 3, 3, on_ranks<Op::keep, list>, Answer::ok},
        {"lrem", "key count element", 3, 3, on_element<Op::drop>, Answer::number},
        {"lset", "key index element", 3, 3, on_element<Op::replace>, Answer::ok},
        {"linsert", "key BEFORE|AFTER pivot element", 4, 4, linsert, Answer::number},
    });
    return table;
}

}  // namespace ttlsim::rows
