#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "command/key.hpp"

namespace ttlsim {

/// What each reply holds is noted beside it. A missing key gives Status::missing.
enum class Op : std::uint8_t {
    get,     ///< GET, or GETEX if the request has a TTL effect
    exists,  ///< a lookup that does not count as an access
    pttl,    ///< value: milliseconds left, or -1 without a TTL
    set,     ///< value: 1 if the key existed; Status::unmet if NX or XX forbade the write
    expire,  ///< the EXPIRE family, or PERSIST with TtlEffect::clear; Status::unmet if nothing changed
    del,
    unlink,
    scan,  ///< value: the next cursor, 0 at the end
    keys,
    random_key,  ///< value: the key's position
    dbsize,      ///< value: keys in the database
    info,
    ping,
};

struct Traits {
    std::string_view name;  ///< of the plainest command with this op
    bool names_key = false;
    bool reads = false;   ///< it counts as a hit or a miss
    bool writes = false;  ///< it can change its key
    bool grows = false;   ///< it can make a key, and is refused when the server is full
};

constexpr Traits traits_of(Op op) {
    switch (op) {
        case Op::get: return {.name = "GET", .names_key = true, .reads = true};
        case Op::exists: return {.name = "EXISTS", .names_key = true, .reads = true};
        case Op::pttl: return {.name = "PTTL", .names_key = true, .reads = true};
        case Op::set: return {.name = "SET", .names_key = true, .writes = true, .grows = true};
        case Op::expire: return {.name = "PEXPIRE", .names_key = true, .writes = true};
        case Op::del: return {.name = "DEL", .names_key = true, .writes = true};
        case Op::unlink: return {.name = "UNLINK", .names_key = true, .writes = true};
        case Op::scan: return {.name = "SCAN"};
        case Op::keys: return {.name = "KEYS"};
        case Op::random_key: return {.name = "RANDOMKEY"};
        case Op::dbsize: return {.name = "DBSIZE"};
        case Op::info: return {.name = "INFO"};
        default: return {.name = "PING"};
    }
}

constexpr bool has_key(Op op) {
    return traits_of(op).names_key;
}

/// What a command does to its key's TTL. A plain SET is `clear`; a plain GET is `keep`.
enum class TtlEffect : std::uint8_t { keep, clear, after, at };

constexpr bool sets_deadline(TtlEffect effect) {
    return effect == TtlEffect::after || effect == TtlEffect::at;
}

/// NX and XX test the key for SET, and its TTL for EXPIRE. EXPIRE can combine XX with GT or LT.
struct Conditions {
    bool nx : 1 = false;
    bool xx : 1 = false;
    bool gt : 1 = false;
    bool lt : 1 = false;

    /// Adds the condition that a word in lower case names, if it names one.
    bool take(std::string_view word) {
        *this = {nx || word == "nx", xx || word == "xx", gt || word == "gt", lt || word == "lt"};
        return word == "nx" || word == "xx" || word == "gt" || word == "lt";
    }
};

struct Request {
    Position key = 0;         ///< for SCAN, the cursor
    std::uint64_t index = 0;  ///< the key's number in its group, which names it on a real server; SCAN's COUNT
    Millis ttl{};             ///< for TtlEffect::after, the TTL; for `at`, the deadline since the start of the run
    ShapeId shape = 0;        ///< what SET stores. Gives other commands the key's length, and SCAN its MATCH.
    DbIndex db = 0;
    std::uint16_t follow_ups = 0;  ///< the client's own note: how many touches its session has left
    Op op = Op::ping;
    TtlEffect effect = TtlEffect::keep;
    Conditions only_if{};
    bool match_group = false;  ///< SCAN: MATCH only the keys in the group of `shape`
};

/// Requests that are sent together. It also shows those known to come next, for the simulator to prefetch.
class Batch {
public:
    Batch() = default;
    /// The first `count` of `plan`.
    Batch(std::span<const Request> plan, std::size_t count)
        : first_(plan.data()),
          count_(static_cast<std::uint32_t>(count)),
          planned_(static_cast<std::uint32_t>(plan.size())) {}
    explicit Batch(std::span<const Request> requests) : Batch(requests, requests.size()) {}

    [[nodiscard]] std::span<const Request> requests() const { return {first_, count_}; }
    [[nodiscard]] std::span<const Request> plan() const { return {first_, planned_}; }
    [[nodiscard]] Batch without_first(std::size_t count) const { return {plan().subspan(count), count_ - count}; }

private:
    // Two words, so that it travels in registers.
    const Request* first_ = nullptr;
    std::uint32_t count_ = 0;
    std::uint32_t planned_ = 0;
};

/// How many requests ahead the simulator asks for a key's memory: enough for the cache misses to overlap.
inline constexpr std::size_t prefetch_distance = 16;

enum class Status : std::uint8_t { ok, missing, unmet, refused };

struct Reply {
    Status status = Status::ok;
    std::int64_t value = 0;
};

/// The error that a refused write gets.
inline constexpr std::string_view out_of_memory_error = "OOM command not allowed when used memory > 'maxmemory'.";

}  // namespace ttlsim
