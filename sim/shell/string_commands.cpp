// The commands that read and write values.
#include <algorithm>
#include <array>

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/core.h>

#include "core/random.hpp"
#include "io/text.hpp"
#include "shell/command.hpp"

namespace ttlsim {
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
        if (option == string_options.end() || !call.has(option->since)) refuse_syntax();
        Given& place = option->kind == Kind::ttl ? given.ttl : option->kind == Kind::get ? given.get : given.condition;
        const bool may_repeat = option->name != "ifeq" || call.has(comparisons);
        if (place.option != nullptr && (place.option != option || !may_repeat)) refuse_syntax();
        if (option->has_argument && ++i == call.arguments.size()) refuse_syntax();
        place = {option, call.arguments[i]};
    }
    return given;
}

TtlChange positive_time(const Call& call, std::string_view word, TimeForm form) {
    if (integer_argument(word) <= 0) call.refuse_time();
    return call.time(word, form);
}

TtlChange ttl_change(const Call& call, const Given& ttl, TtlEffect without_option) {
    if (ttl.option == nullptr) return {without_option};
    if (!ttl.option->has_argument) return {ttl.option->form.effect};
    return positive_time(call, ttl.argument, ttl.option->form);
}

/// IFEQ and its kin.
bool comparison_holds(const Given& condition, const std::optional<std::string>& value) {
    const bool wants_equal = condition.option->name.ends_with("eq");
    if (!value) return !wants_equal;
    if (!condition.option->name.starts_with("ifd")) return (*value == condition.argument) == wants_equal;
    if (condition.argument.size() != 16) throw ErrorReply("ERR must be exactly 16 hexadecimal characters");
    return boost::iequals(fmt::format("{:016x}", hash_text(*value, 0)), condition.argument) == wants_equal;
}

Response set(const Call& call) {
    const std::string_view key = call.arguments[0];
    const GivenOptions given = read_options(call, 2);
    const bool gets = given.get.is("get");
    if (given.ttl.is("persist") || (gets && given.condition.is("nx") && !call.has({700}))) refuse_syntax();
    const TtlChange ttl = ttl_change(call, given.ttl, TtlEffect::clear);

    const bool compares = given.condition.option != nullptr && given.condition.option->has_argument;
    std::optional<std::string> old;
    if (gets || compares) old = gets ? call.server.get(key) : call.server.get_to_change(key);
    const bool written =
        (!compares || comparison_holds(given.condition, old)) &&
        call.server.set(key, call.arguments[1], ttl, {.nx = given.condition.is("nx"), .xx = given.condition.is("xx")});
    if (gets) return Response::bulk(old);
    return written ? Response::ok() : Response{};
}

template <const TimeForm& Form>
Response setex(const Call& call) {
    call.server.set(call.arguments[0], call.arguments[2], positive_time(call, call.arguments[1], Form));
    return Response::ok();
}

Response setnx(const Call& call) {
    return Response::integer(call.server.set(call.arguments[0], call.arguments[1], {TtlEffect::clear}, {.nx = true}));
}

Response get(const Call& call) {
    return Response::bulk(call.server.get(call.arguments[0]));
}

Response mget(const Call& call) {
    std::vector<Response> values;
    for (const std::string_view key : call.arguments) values.push_back(Response::bulk(call.server.get(key)));
    return Response::array(std::move(values));
}

Response getex(const Call& call) {
    const std::string_view key = call.arguments[0];
    const GivenOptions given = read_options(call, 1);
    if (given.condition.option != nullptr || given.get.is("get") || given.ttl.is("keepttl")) refuse_syntax();
    TtlChange ttl;
    try {
        ttl = ttl_change(call, given.ttl, TtlEffect::keep);
    } catch (const ErrorReply&) {
        // Most versions look the key up before they read the time.
        if (call.has({Since::none, 901}) || call.server.get(key)) throw;
        return {};
    }
    return Response::bulk(call.server.get(key, ttl));
}

Response getdel(const Call& call) {
    Response value = get(call);
    if (value.kind != Response::Kind::nil) call.server.finds(Op::del, call.arguments[0]);
    return value;
}

Response getset(const Call& call) {
    Response old = get(call);
    call.server.set(call.arguments[0], call.arguments[1], {TtlEffect::clear});
    return old;
}

template <int Sign>
Response increment(const Call& call) {
    const std::string_view key = call.arguments[0];
    std::int64_t step = call.arguments.size() > 1 ? integer_argument(call.arguments[1]) : 1;
    if (__builtin_mul_overflow(step, Sign, &step) && call.has({700})) throw ErrorReply("ERR decrement would overflow");
    const std::optional<std::string> old = call.server.get_to_change(key);
    std::int64_t sum = 0;
    if (__builtin_add_overflow(old ? integer_argument(*old) : 0, step, &sum)) {
        throw ErrorReply("ERR increment or decrement would overflow");
    }
    call.server.set(key, std::to_string(sum), {old ? TtlEffect::keep : TtlEffect::clear});
    return Response::integer(sum);
}

constexpr auto string_command_rows = std::to_array<ShellCommand>({
    {"set", "key value [NX|XX] [GET] [EX s|PX ms|EXAT s|PXAT ms|KEEPTTL]", 2, ShellCommand::any, set},
    {"setex", "key seconds value", 3, 3, setex<seconds_from_now>},
    {"psetex", "key milliseconds value", 3, 3, setex<millis_from_now>},
    {"setnx", "key value", 2, 2, setnx},
    {"get", "key", 1, 1, get},
    {"mget", "key...", 1, ShellCommand::any, mget},
    {"getex", "key [EX s|PX ms|EXAT s|PXAT ms|PERSIST]", 1, ShellCommand::any, getex, {602}},
    {"getdel", "key", 1, 1, getdel, {602}},
    {"getset", "key value", 2, 2, getset},
    {"incr", "key", 1, 1, increment<1>},
    {"decr", "key", 1, 1, increment<-1>},
    {"incrby", "key step", 2, 2, increment<1>},
    {"decrby", "key step", 2, 2, increment<-1>},
});

}  // namespace

std::span<const ShellCommand> string_commands() {
    return string_command_rows;
}

}  // namespace ttlsim
