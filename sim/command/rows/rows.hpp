#pragma once

#include "command/table.hpp"

// The parts of the table, and the functions that several of them name.
namespace ttlsim::rows {

inline constexpr std::size_t any = Command::any;

template <Op Kind>
void no_key(Call& call) {
    call.add(Kind);
}

template <Op Kind>
void each_key(Call& call) {
    for (const std::string_view key : call.arguments) call.add(Kind, key);
}

/// On the first argument. The others do not bear on the model.
template <Op Kind, ValueType Type>
void on_key(Call& call) {
    call.on(Kind, Type);
}

inline void add_atoms(Call& call, Words words) {
    for (const std::string_view word : words) call.details.back().atoms.push_back(call.atom(word));
}

/// On the first argument, with the others as its atoms.
template <Op Kind, ValueType Type>
void on_members(Call& call) {
    call.on(Kind, Type);
    add_atoms(call, call.arguments.subspan(1));
}

/// `key start stop`
template <Op Kind, ValueType Type>
void on_ranks(Call& call) {
    call.on(Kind, Type).atoms = {call.integer(call.arguments[1]), call.integer(call.arguments[2])};
}

/// Reads the first `Count` elements of the first argument; all of them for 0.
template <ValueType Type, int Count = 0>
void read_some(Call& call) {
    call.on(Op::range, Type).atoms = {Atom::of_integer(0), Atom::of_integer(Count - 1)};
}

/// `key [count]`
template <ValueType Type, bool Reversed>
void pop(Call& call) {
    const Atom count = call.arguments.size() > 1 ? call.integer(call.arguments[1]) : Atom::of_integer(1);
    if (count.id < 0) throw ErrorReply("ERR value is out of range, must be positive");
    Detail& detail = call.on(Op::pop, Type);
    detail.atoms = {count};
    detail.reversed = Reversed;
}

/// The last argument of a command that blocks, as the TTL of its actions.
void wait_for(Call& call);

/// `key... timeout`
template <ValueType Type, bool Reversed>
void blocking_pop(Call& call) {
    for (const std::string_view key : call.arguments.first(call.arguments.size() - 1)) {
        Detail& detail = call.on(Op::pop, Type, key);
        detail.atoms = {Atom::of_integer(1)};
        detail.reversed = Reversed;
    }
    for (Action& action : std::span(call.actions).subspan(1)) action.link = Link::otherwise;
    wait_for(call);
}

std::span<const Command> strings();
std::span<const Command> keys();
std::span<const Command> hashes();
std::span<const Command> sets();
std::span<const Command> sorted_sets();
std::span<const Command> lists();
std::span<const Command> streams();
std::span<const Command> server();

}  // namespace ttlsim::rows
