#include "shell/answers.hpp"

#include <algorithm>
#include <array>

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/core.h>

#include "command/glob.hpp"
#include "core/random.hpp"
#include "io/text.hpp"

namespace ttlsim {
namespace {

/// IFEQ and its kin.
bool comparison_holds(const Call& call, const std::optional<std::string>& value) {
    const bool wants_equal = call.comparison.ends_with("eq");
    if (!value) return !wants_equal;
    if (!call.comparison.starts_with("ifd")) return (*value == call.compared_to) == wants_equal;
    if (call.compared_to.size() != 16) throw ErrorReply("ERR must be exactly 16 hexadecimal characters");
    return boost::iequals(fmt::format("{:016x}", hash_text(*value, 0)), call.compared_to) == wants_equal;
}

bool takes_effect(const Action& action, NamedServer& server) {
    if (action.op == Op::set) return server.set(action.key, action.value, action.ttl, action.only_if);
    if (action.op == Op::expire) return server.expire(action.key, action.ttl, action.only_if);
    return server.finds(action.op, action.key);
}

Response answer_write(const Call& call, NamedServer& server) {
    const Action& set = call.actions.front();
    const bool compares = !call.comparison.empty();
    std::optional<std::string> old;
    if (call.returns_old_value || compares) {
        old = call.returns_old_value ? server.get(set.key) : server.get_to_change(set.key);
    }
    const bool written = (!compares || comparison_holds(call, old)) && takes_effect(set, server);
    if (call.returns_old_value) return Response::bulk(old);
    return written ? Response::ok() : Response{};
}

Response answer_sum(const Action& action, NamedServer& server) {
    const std::optional<std::string> old = server.get_to_change(action.key);
    std::int64_t sum = 0;
    if (__builtin_add_overflow(old ? integer_argument(*old) : 0, action.number, &sum)) {
        throw ErrorReply("ERR increment or decrement would overflow");
    }
    server.set(action.key, std::to_string(sum), {old ? TtlEffect::keep : TtlEffect::clear});
    return Response::integer(sum);
}

/// Rounded to the nearest second. A negative code stays as it is.
Response in_seconds(std::int64_t millis) {
    return Response::integer(millis < 0 ? millis : millis / 1000 + (millis % 1000 >= 500 ? 1 : 0));
}

Response answer_names(const Action& action, NamedServer& server) {
    constexpr auto types = std::to_array<std::string_view>({"string", "list", "set", "zset", "hash", "stream"});
    const std::string type = action.value.data() == nullptr ? "string" : lower_case(action.value);
    const bool filters_first = server.version().scan_filters_type_first;
    if (filters_first && std::ranges::count(types, type) == 0) {
        throw ErrorReply(fmt::format("ERR unknown type name '{}'", action.value));
    }
    const auto matches = [&](std::string_view name) {
        return (type == "string" || !filters_first) && glob_matches(action.key, name);
    };
    const NamedServer::Page page = server.list(action, matches);
    std::vector<Response> names;
    if (type == "string") std::ranges::transform(page.names, std::back_inserter(names), Response::bulk);
    if (action.op == Op::keys) return Response::array(std::move(names));
    return Response::array({Response::bulk(std::to_string(page.cursor)), Response::array(std::move(names))});
}

}  // namespace

Response answer(Answer form, const Call& call, NamedServer& server) {
    if (form == Answer::server) return answer_about_server(call, server);
    const Action& first = call.actions.front();
    switch (form) {
        case Answer::ok: return answer_write(call, server);
        case Answer::count:
            return Response::integer(std::ranges::count_if(
                call.actions, [&](const Action& action) { return takes_effect(action, server); }));
        case Answer::value: {
            const std::optional<std::string> value = server.get(first.key, first.ttl);
            if (value && call.actions.size() > 1) takes_effect(call.actions.back(), server);
            return Response::bulk(value);
        }
        case Answer::values: {
            std::vector<Response> values;
            values.reserve(call.actions.size());
            for (const Action& action : call.actions) values.push_back(Response::bulk(server.get(action.key)));
            return Response::array(std::move(values));
        }
        case Answer::sum: return answer_sum(first, server);
        case Answer::type: return {Response::Kind::status, takes_effect(first, server) ? "string" : "none"};
        case Answer::seconds_left: return in_seconds(server.pttl(first.key));
        case Answer::millis_left: return Response::integer(server.pttl(first.key));
        case Answer::deadline_in_seconds: return in_seconds(server.pexpiretime(first.key));
        case Answer::deadline_in_millis: return Response::integer(server.pexpiretime(first.key));
        case Answer::name: return Response::bulk(server.random_key());
        default: return answer_names(first, server);
    }
}

}  // namespace ttlsim
