// The commands on strings and counters.
#include <algorithm>
#include <array>

#include "command/rows/rows.hpp"
#include "core/text.hpp"

namespace ttlsim::rows {
namespace {

/// An option of SET or GETEX. One may be repeated, but excludes the others of its kind.
struct StringOption {
    enum class Kind : std::uint8_t { ttl, condition, get };

    std::string_view name;
    Kind kind;
    bool has_argument = false;
    TimeForm form{};
    Since since{};
};

using Kind = StringOption::Kind;

constexpr Since comparisons{804, Since::none};

constexpr auto string_options = std::to_array<StringOption>({
    {"ex", Kind::ttl, true, seconds_from_now},
    {"px", Kind::ttl, true, millis_from_now},
    {"exat", Kind::ttl, true, unix_seconds, {602}},
    {"pxat", Kind::ttl, true, unix_millis, {602}},
    {"keepttl", Kind::ttl, false, {TtlEffect::keep}, {600}},
    {"persist", Kind::ttl, false, {TtlEffect::clear}},
    {"nx", Kind::condition},
    {"xx", Kind::condition},
    {"ifeq", Kind::condition, true, {}, {804, 801}},
    {"ifne", Kind::condition, true, {}, comparisons},
    {"ifdeq", Kind::condition, true, {}, comparisons},
    {"ifdne", Kind::condition, true, {}, comparisons},
    {"get", Kind::get, false, {}, {602}},
});

struct Given {
    const StringOption* option = nullptr;
    std::string_view argument;

    [[nodiscard]] bool is(std::string_view name) const { return option != nullptr && option->name == name; }
};

struct GivenOptions {
    Given ttl, condition, get;
};

GivenOptions read_options(const Call& call, std::size_t first) {
    GivenOptions given;
    for (std::size_t i = first; i < call.arguments.size(); ++i) {
        const auto* option = std::ranges::find(string_options, lower_case(call.arguments[i]), &StringOption::name);
        if (option == string_options.end() || !call.dialect.has(option->since)) refuse_syntax();
        Given& place = option->kind == Kind::ttl ? given.ttl : option->kind == Kind::get ? given.get : given.condition;
        const bool may_repeat = option->name != "ifeq" || call.dialect.has(comparisons);
        if (place.option != nullptr && (place.option != option || !may_repeat)) refuse_syntax();
        if (option->has_argument && ++i == call.arguments.size()) refuse_syntax();
        place = {option, call.arguments[i]};
    }
    return given;
}

TtlChange ttl_change(Call& call, const Given& ttl, TtlEffect without_option) {
    if (ttl.option == nullptr) return {without_option};
    if (!ttl.option->has_argument) return {ttl.option->form.effect};
    return call.positive_time(ttl.argument, ttl.option->form);
}

Action& store(Call& call, std::string_view key, std::string_view value, TtlChange ttl = {TtlEffect::clear}) {
    Action& action = call.add(Op::set, key);
    action.value = value;
    action.ttl = ttl;
    if (call.placeholders != nullptr && value == "{value}") return action;
    // Only a placeholder needs an atom, and a long value is slow to hash.
    const bool is_text = call.placeholders == nullptr && !is_canonical_integer(value);
    const Atom typical = is_text ? Atom{} : call.atom(value).typical();
    action.value_bytes = is_text ? std::ssize(value) : typical.text_length();
    if (typical.is_integer()) action.type = ValueType::integer;
    // Of the short integers, servers share only those from 0 up.
    if (typical.is_integer() && typical.id < 0) action.value_bytes = std::max<Bytes>(action.value_bytes, 5);
    return action;
}

void set(Call& call) {
    const GivenOptions given = read_options(call, 2);
    call.returns_old_value = given.get.is("get");
    const bool nx = given.condition.is("nx");
    if (given.ttl.is("persist") || (call.returns_old_value && nx && !call.dialect.has({700}))) refuse_syntax();
    store(call, call.arguments[0], call.arguments[1], ttl_change(call, given.ttl, TtlEffect::clear)).only_if = {
        .nx = nx, .xx = given.condition.is("xx")};
    if (given.condition.option != nullptr && given.condition.option->has_argument) {
        call.comparison = given.condition.option->name;
        call.compared_to = given.condition.argument;
    }
}

template <const TimeForm& Form>
void setex(Call& call) {
    store(call, call.arguments[0], call.arguments[2], call.positive_time(call.arguments[1], Form));
}

void setnx(Call& call) {
    store(call, call.arguments[0], call.arguments[1]).only_if.nx = true;
}

void mset(Call& call) {
    if (call.arguments.size() % 2 != 0) call.refuse_count();
    for (Words rest = call.arguments; !rest.empty(); rest = rest.subspan(2)) store(call, rest[0], rest[1]);
}

void getset(Call& call) {
    mset(call);
    call.returns_old_value = true;
}

void getex(Call& call) {
    const GivenOptions given = read_options(call, 1);
    if (given.condition.option != nullptr || given.get.is("get") || given.ttl.is("keepttl")) refuse_syntax();
    try {
        call.on(Op::get, ValueType::string);
        call.actions.back().ttl = ttl_change(call, given.ttl, TtlEffect::keep);
    } catch (const ErrorReply& error) {
        if (call.dialect.has({Since::none, 901})) throw;
        throw ErrorAfterLookup(error.what());
    }
}

template <int Sign>
void increment(Call& call) {
    std::int64_t step = call.arguments.size() > 1 ? call.integer(call.arguments[1]).id : 1;
    if (__builtin_mul_overflow(step, Sign, &step) && call.dialect.has({700})) {
        throw ErrorReply("ERR decrement would overflow");
    }
    store(call, call.arguments[0], "1", {TtlEffect::keep}).number = step;
    call.details.back().typed = true;
}

void incrbyfloat(Call& call) {
    store(call, call.arguments[0], "12345.67", {TtlEffect::keep});
    call.details.back().typed = true;
}

void getdel(Call& call) {
    call.on(Op::get, ValueType::string);
    call.add(Op::del, call.arguments[0]).link = Link::then;
}

void append(Call& call) {
    Detail& detail = call.on(Op::extend, ValueType::string);
    detail.atoms = {{}, call.atom(call.arguments[1])};
    detail.increments = true;
    call.actions.back().value = call.arguments[1];
}

void setrange(Call& call) {
    call.on(Op::extend, ValueType::string).atoms = {call.integer(call.arguments[1]), call.atom(call.arguments[2])};
}

void setbit(Call& call) {
    Atom offset = call.integer(call.arguments[1]);
    offset.id = offset.kind == Atom::Kind::number ? (offset.id + 7) / 8 : offset.id / 8;
    call.on(Op::extend, ValueType::string).atoms = {offset, {.length = 1}};
}

}  // namespace

std::span<const Command> strings() {
    constexpr auto read = on_key<Op::get, ValueType::string>;
    static constexpr auto table = std::to_array<Command>({
        {"set", "key value [NX|XX] [GET] [EX s|PX ms|EXAT s|PXAT ms|KEEPTTL]", 2, any, set, Answer::stored},
        {"setex", "key seconds value", 3, 3, setex<seconds_from_now>, Answer::stored},
        {"psetex", "key milliseconds value", 3, 3, setex<millis_from_now>, Answer::stored},
        {"setnx", "key value", 2, 2, setnx, Answer::count},
        {"mset", "key value...", 2, any, mset, Answer::stored},
        {"get", "key", 1, 1, read, Answer::value},
        {"mget", "key...", 1, any, each_key<Op::get>, Answer::values},
        {"getex", "key [EX s|PX ms|EXAT s|PXAT ms|PERSIST]", 1, any, getex, Answer::value, {602}},
        {"getdel", "key", 1, 1, getdel, Answer::value, {602}},
        {"getset", "key value", 2, 2, getset, Answer::stored},
        {"strlen", "key", 1, 1, read, Answer::value_length},
        {"getrange", "key start end", 3, 3, read},
        {"getbit", "key offset", 2, 2, read},
        {"bitcount", "key [start end [BYTE|BIT]]", 1, 4, read},
        {"append", "key value", 2, 2, append, Answer::number},
        {"setrange", "key offset value", 3, 3, setrange},
        {"setbit", "key offset bit", 3, 3, setbit},
        {"incrbyfloat", "key step", 2, 2, incrbyfloat},
        {"incr", "key", 1, 1, increment<1>, Answer::sum},
        {"decr", "key", 1, 1, increment<-1>, Answer::sum},
        {"incrby", "key step", 2, 2, increment<1>, Answer::sum},
        {"decrby", "key step", 2, 2, increment<-1>, Answer::sum},
    });
    return table;
}

}  // namespace ttlsim::rows
