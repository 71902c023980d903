#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "command/action.hpp"
#include "command/answer.hpp"
#include "command/detail.hpp"
#include "command/dialect.hpp"
#include "command/placeholders.hpp"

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

inline constexpr TimeForm seconds_from_now{TtlEffect::after, Millis{1000}};
inline constexpr TimeForm millis_from_now{TtlEffect::after, Millis{1}};
inline constexpr TimeForm unix_seconds{TtlEffect::at, Millis{1000}};
inline constexpr TimeForm unix_millis{TtlEffect::at, Millis{1}};

/// One command line on its way to actions. Whatever is wrong with it ends in an ErrorReply, in its dialect's words, or
/// for a placeholder in an InputError.
struct Call {
    Dialect dialect{};
    Millis unix_time{};
    std::string_view name;  ///< in lower case
    Words arguments;
    Placeholders* placeholders = nullptr;  ///< in a `send`

    std::vector<Action> actions;
    std::vector<Detail> details;  ///< one for each action
    Answer answer = Answer::none;
    std::string_view time_word;  ///< the argument that gives a TTL, if any
    TimeForm time_form{};
    // Of SET. They bear on values, which only the shell has.
    bool returns_old_value = false;
    std::string_view comparison, compared_to;  ///< IFEQ and its kin, in lower case

    Action& add(Op op, std::string_view key = {});
    /// Adds an action on a key that must be of this type.
    Detail& on(Op op, ValueType type, std::string_view key);
    /// The same, on the first argument.
    Detail& on(Op op, ValueType type) { return on(op, type, arguments[0]); }

    [[nodiscard]] Atom atom(std::string_view word) const;
    [[nodiscard]] Atom integer(std::string_view word) const;
    [[nodiscard]] Atom real(std::string_view word, const char* error = "ERR value is not a valid float") const;
    /// Any time whose deadline fits 64 bits, one in the past included.
    TtlChange time(std::string_view word, TimeForm form);
    /// The same, where zero or less is an error.
    TtlChange positive_time(std::string_view word, TimeForm form);

    [[noreturn]] void refuse_time() const;
    [[noreturn]] void refuse_count(std::string_view subcommand = {}) const;

    /// With `typed_name` as the first word.
    [[nodiscard]] Spelling spelling(std::string_view typed_name) const;
};

std::int64_t integer_argument(std::string_view word);

[[noreturn]] void refuse_syntax();

}  // namespace ttlsim
