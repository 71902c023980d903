// The commands on sorted sets.
#include <array>

#include "command/rows/rows.hpp"
#include "core/text.hpp"

namespace ttlsim::rows {
namespace {

void add_scored(Call& call, Words pairs) {
    for (; !pairs.empty(); pairs = pairs.subspan(2)) {
        const Atom score = call.real(pairs[0]);
        call.details.back().atoms.push_back(call.atom(pairs[1]));
        call.details.back().atoms.push_back(score);
    }
}

void zadd(Call& call) {
    Detail& detail = call.on(Op::put, ValueType::zset);
    Conditions& only_if = call.actions.back().only_if;
    Words rest = call.arguments.subspan(1);
    for (; !rest.empty(); rest = rest.subspan(1)) {
        const std::string option = lower_case(rest[0]);
        if (option == "ch") {
            detail.counts_changes = true;
        } else if (option == "incr") {
            detail.increments = true;
            call.answer = Answer::item;
        } else if (!only_if.take(option)) {
            break;
        }
    }
    if (rest.empty() || rest.size() % 2 != 0 || ((only_if.gt || only_if.lt) && !call.dialect.has({602})))
        refuse_syntax();
    if (only_if.nx && only_if.xx) throw ErrorReply("ERR XX and NX options at the same time are not compatible");
    if ((only_if.nx && (only_if.gt || only_if.lt)) || (only_if.gt && only_if.lt)) {
        throw ErrorReply("ERR GT, LT, and/or NX options at the same time are not compatible");
    }
    if (detail.increments && rest.size() > 2)
        throw ErrorReply("ERR INCR option supports a single increment-element pair");
    add_scored(call, rest);
}

void zincrby(Call& call) {
    call.on(Op::put, ValueType::zset).increments = true;
    add_scored(call, call.arguments.subspan(1));
}

/// An exclusive bound becomes the next score in `direction`.
Atom score_bound(const Call& call, std::string_view word, int direction) {
    const bool is_exclusive = word.starts_with('(');
    Atom bound = call.real(word.substr(is_exclusive ? 1 : 0), "ERR min or max is not a float");
    if (!is_exclusive) return bound;
    if (bound.kind == Atom::Kind::now) bound.id += direction;
    return bound.is_literal() ? Atom::of_number(std::nextafter(bound.number(), direction * HUGE_VAL)) : bound;
}

void add_score_range(Call& call, Detail& detail) {
    const Atom low = score_bound(call, call.arguments[detail.reversed ? 2 : 1], 1);
    const Atom high = score_bound(call, call.arguments[detail.reversed ? 1 : 2], -1);
    detail.by_score = true;
    detail.atoms = {low, high, Atom::of_integer(0), Atom::of_integer(-1)};
}

void zremrangebyscore(Call& call) {
    add_score_range(call, call.on(Op::cut, ValueType::zset));
}

void zcount(Call& call) {
    add_score_range(call, call.on(Op::range, ValueType::zset));
    call.details.back().peeks = true;
}

template <bool ByScore, bool Reversed>
void zrange(Call& call) {
    Detail& detail = call.on(Op::range, ValueType::zset);
    detail.by_score = ByScore;
    detail.reversed = Reversed;
    const bool takes_any = call.name == "zrange" && call.dialect.has({602});
    std::optional<std::pair<Atom, Atom>> limit;
    for (Words rest = call.arguments.subspan(3); !rest.empty(); rest = rest.subspan(1)) {
        const std::string option = lower_case(rest[0]);
        if (option == "withscores") {
            call.answer = Answer::pairs;
        } else if (option == "limit" && rest.size() >= 3) {
            limit = {call.integer(rest[1]), call.integer(rest[2])};
            rest = rest.subspan(2);
        } else if (takes_any && (option == "rev" || option == "byscore")) {
            (option == "rev" ? detail.reversed : detail.by_score) = true;
        } else if (takes_any && option == "bylex") {
            // The model keeps no names to compare.
            detail = {.atoms = {Atom::of_integer(0), Atom::of_integer(9)}, .typed = true};
            call.answer = Answer::none;
            return;
        } else {
            refuse_syntax();
        }
    }
    if (detail.by_score) {
        add_score_range(call, detail);
        if (limit) std::tie(detail.atoms[2], detail.atoms[3]) = *limit;
    } else if (limit) {
        throw ErrorReply("ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX");
    } else {
        detail.atoms = {call.integer(call.arguments[1]), call.integer(call.arguments[2])};
    }
}

template <bool Reversed>
void zrank(Call& call) {
    Detail& detail = call.on(Op::fetch, ValueType::zset);
    detail.atoms = {call.atom(call.arguments[1])};
    detail.reversed = Reversed;
    if (call.arguments.size() > 2) call.answer = Answer::none;
}

}  // namespace

std::span<const Command> sorted_sets() {
    constexpr ValueType zset = ValueType::zset;
    static constexpr auto table = std::to_array<Command>({
        {"zadd", "key [NX|XX] [GT|LT] [CH] [INCR] score member...", 3, any, zadd, Answer::number},
        {"zincrby", "key step member", 3, 3, zincrby, Answer::item},
        {"zrem", "key member...", 2, any, on_members<Op::drop, zset>, Answer::number},
        {"zscore", "key member", 2, 2, on_members<Op::fetch, zset>, Answer::item},
        {"zmscore", "key member...", 2, any, on_members<Op::fetch, zset>, Answer::items, {602}},
        {"zrank", "key member", 2, 3, zrank<false>, Answer::rank},
        {"zrevrank", "key member", 2, 3, zrank<true>, Answer::rank},
        {"zcard", "key", 1, 1, on_key<Op::length, zset>, Answer::number},
        {"zcount", "key min max", 3, 3, zcount, Answer::number},
        {"zrange", "key start stop [BYSCORE] [REV] [LIMIT offset count] [WITHSCORES]", 3, any, zrange<false, false>,
         Answer::members},
        {"zrevrange", "key start stop [WITHSCORES]", 3, any, zrange<false, true>, Answer::members},
        {"zrangebyscore", "key min max [WITHSCORES] [LIMIT offset count]", 3, any, zrange<true, false>,
         Answer::members},
        {"zrevrangebyscore", "key max min [WITHSCORES] [LIMIT offset count]", 3, any, zrange<true, true>,
         Answer::members},
        {"zremrangebyrank", "key start stop", 3, 3, on_ranks<Op::cut, zset>, Answer::number},
        {"zremrangebyscore", "key min max", 3, 3, zremrangebyscore, Answer::number},
        {"zpopmin", "key [count]", 1, 2, pop<zset, false>, Answer::pairs},
        {"zpopmax", "key [count]", 1, 2, pop<zset, true>, Answer::pairs},
        {"bzpopmin", "key... timeout", 2, any, blocking_pop<zset, false>},
        {"bzpopmax", "key... timeout", 2, any, blocking_pop<zset, true>},
        {"zrangebylex", "key min max [LIMIT offset count]", 3, 6, read_some<zset, 10>},
        {"zrandmember", "key [count [WITHSCORES]]", 1, 3, read_some<zset, 1>, Answer::none, {602}},
        {"zscan", "key cursor [option...]", 2, any, read_some<zset, 10>},
    });
    return table;
}

}  // namespace ttlsim::rows
