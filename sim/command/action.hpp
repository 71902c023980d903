#pragma once

#include <string_view>

#include "command/request.hpp"

namespace ttlsim {

/// What a command asks for a TTL.
struct TtlChange {
    TtlEffect effect = TtlEffect::keep;
    Millis time{};  ///< for `after`, the TTL; for `at`, Unix time
};

/// What a command does to one key, in its own words. It becomes a Request once the key has a position and a shape.
struct Action {
    std::string_view key;    ///< for SCAN and KEYS, the pattern
    std::string_view value;  ///< that SET stores; for SCAN, the TYPE
    Bytes key_bytes = 0;     ///< as in production, whatever anonymising did to a trace's names
    Bytes value_bytes = 0;   ///< 0 for a read that does not tell
    TtlChange ttl{};
    std::int64_t number = 0;  ///< what INCRBY adds; SCAN's COUNT
    std::uint64_t cursor = 0;
    Op op = Op::ping;
    Conditions only_if{};
    ValueType type = ValueType::string;
};

}  // namespace ttlsim
