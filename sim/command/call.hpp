#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "command/action.hpp"
#include "command/dialect.hpp"

namespace ttlsim {

using Words = std::span<const std::string_view>;

/// Ends a command with this error reply.
class ErrorReply : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// An error that the server finds only if the key exists.
class ErrorAfterLookup : public ErrorReply {
public:
    using ErrorReply::ErrorReply;
};

/// How a command spells a time.
struct TimeForm {
    TtlEffect effect = TtlEffect::after;
    Millis unit{1};
};

inline constexpr TimeForm seconds_from_now{TtlEffect::after, Millis{1000}};
inline constexpr TimeForm millis_from_now{TtlEffect::after, Millis{1}};
inline constexpr TimeForm unix_seconds{TtlEffect::at, Millis{1000}};
inline constexpr TimeForm unix_millis{TtlEffect::at, Millis{1}};

/// One command line on its way to actions. Whatever is wrong with it ends in an ErrorReply, in its dialect's words.
struct Call {
    Dialect dialect{};
    Millis unix_time{};
    std::string_view name;  ///< in lower case
    Words arguments;

    std::vector<Action> actions;
    // Of SET. They bear on values, which only the shell has.
    bool returns_old_value = false;
    std::string_view comparison, compared_to;  ///< IFEQ and its kin, in lower case

    Action& add(Op op, std::string_view key = {}) {
        return actions.emplace_back(Action{.key = key, .key_bytes = std::ssize(key), .op = op});
    }

    /// Any time whose deadline fits 64 bits, one in the past included.
    [[nodiscard]] TtlChange time(std::string_view word, TimeForm form) const;

    [[noreturn]] void refuse_time() const;
    [[noreturn]] void refuse_count(std::string_view subcommand = {}) const;
};

std::int64_t integer_argument(std::string_view word);

[[noreturn]] void refuse_syntax();

}  // namespace ttlsim
