#include "command/call.hpp"

#include <fmt/core.h>

#include "io/text.hpp"

namespace ttlsim {

TtlChange Call::time(std::string_view word, TimeForm form) const {
    std::int64_t millis = 0;
    if (__builtin_mul_overflow(integer_argument(word), form.unit.count(), &millis)) refuse_time();
    if (form.effect == TtlEffect::after && Millis{millis} > Millis::max() - unix_time) refuse_time();
    return {form.effect, Millis{millis}};
}

void Call::refuse_time() const {
    const bool quotes = dialect.has({700});
    throw ErrorReply(
        fmt::format("ERR invalid expire time in {}{}{}", quotes ? "'" : "", name, quotes ? "' command" : ""));
}

void Call::refuse_count(std::string_view subcommand) const {
    throw ErrorReply(fmt::format("ERR wrong number of arguments for '{}{}{}' command", name,
                                 subcommand.empty() ? "" : "|", subcommand));
}

std::int64_t integer_argument(std::string_view word) {
    if (!is_canonical_integer(word)) throw ErrorReply("ERR value is not an integer or out of range");
    return *to_number<std::int64_t>(word);
}

void refuse_syntax() {
    throw ErrorReply("ERR syntax error");
}

}  // namespace ttlsim
