#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "command/key.hpp"

namespace ttlsim {

struct PreloadedKey {
    /// Older keys would wrap the server's LRU clock.
    static constexpr std::chrono::days oldest{90};
    static constexpr std::uint32_t first_frequency = 5;

    Position position = 0;
    Deadline deadline = no_deadline;
    ShapeId shape = 0;
    std::uint32_t idle_s : 24 = 0;                  ///< how long before the run it was last used
    std::uint32_t frequency : 8 = first_frequency;  ///< its LFU counter then

    void set_idle(double seconds) {
        idle_s = static_cast<std::uint32_t>(std::ceil(std::min(seconds, to_seconds(oldest)))) & 0xffffffU;
    }
    void set_frequency(double counter) { frequency = static_cast<std::uint8_t>(std::min(counter, 255.0)); }
};

/// The keys that one database holds at time 0, described rather than stored. Each of 2^shard_bits equal ranges of
/// positions can list its own keys, so the keyspace need not hold those that nothing has touched yet.
class Preload {
public:
    using Tally = std::function<void(ShapeId shape, Deadline deadline, std::int64_t keys)>;

    /// Keys that were not loaded apart lie among each other in memory.
    using Visit = std::function<void(const PreloadedKey& key, bool loaded_apart)>;

    virtual ~Preload() = default;

    [[nodiscard]] virtual DbIndex db() const = 0;
    [[nodiscard]] virtual int shard_bits() const = 0;
    /// The share of the keys that came in place of others, and not as the server first filled.
    [[nodiscard]] virtual double turned_over() const { return 0; }

    /// Replaces `keys` with those of one shard, in an order of its own that is the same every time.
    virtual void list(std::size_t shard, std::vector<PreloadedKey>& keys) const = 0;

    [[nodiscard]] virtual std::optional<PreloadedKey> find(Position position) const = 0;

    /// Shows the keys whose positions, from the second bit up, end in as many ones as `one_in`, a power of two, has
    /// zeros.
    virtual void visit_one_in(std::int64_t one_in, const Visit& visit) const = 0;

    /// For each shard, false if it surely has no key with a TTL.
    [[nodiscard]] virtual std::vector<bool> shards_with_ttls() const = 0;

    /// Counts every key once, in as few calls as it can.
    virtual void census(const Tally& tally) const = 0;
};

}  // namespace ttlsim
