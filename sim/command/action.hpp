#pragma once

#include <string_view>

#include "command/request.hpp"

namespace ttlsim {

/// What a command asks for a TTL.
struct TtlChange {
    TtlEffect effect = TtlEffect::keep;
    Millis time{};  ///< for `after`, the TTL; for `at`, Unix time
    Millis unit{};  ///< if it is not stated but drawn from a rule, by {ttl} or {ttl_ms}

    [[nodiscard]] bool is_drawn() const { return unit != Millis{}; }
};

/// What a command does to one key, in its own words. It becomes a Request once the key has a position and a shape.
struct Action {
    std::string_view key;    ///< for SCAN and KEYS, the pattern
    std::string_view value;  ///< that SET stores; for SCAN, the TYPE; for XADD, the ID
    Bytes key_bytes = 0;     ///< as in production, whatever anonymising did to a trace's names
    Bytes value_bytes = 0;   ///< 0 for a read that does not tell
    TtlChange ttl{};
    std::int64_t number = 0;  ///< what INCRBY adds; SCAN's COUNT
    std::uint64_t cursor = 0;
    Op op = Op::ping;
    Conditions only_if{};
    ValueType type = ValueType::string;
    Link link = Link::none;

    /// All of its request that needs no run to tell.
    [[nodiscard]] Request request() const { return {.op = op, .effect = ttl.effect, .only_if = only_if, .link = link}; }

    /// Whether it leaves the size of a new value to its atoms.
    [[nodiscard]] bool builds_value() const { return is_collection(type) || op == Op::extend; }
    [[nodiscard]] Shape shape(GroupId group) const {
        return {group, type, key_bytes, op == Op::set ? value_bytes : 0, 0, builds_value() ? 0U : 1U};
    }
};

}  // namespace ttlsim
