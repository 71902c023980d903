#pragma once

#include <span>

#include "command/request.hpp"
#include "server/eviction.hpp"
#include "server/listing.hpp"

namespace ttlsim {

/// Executes requests. Every lookup deletes a dead key that it meets, and every command is preceded by eviction if
/// memory is over the limit. Only SET is refused when that fails: EXPIRE and DEL still run.
class Commands {
public:
    Commands(ServerState& state, Eviction& eviction, std::uint64_t seed)
        : state_(state), eviction_(eviction), random_(seed, "server/commands") {}

    /// What a connection has sent.
    struct Input {
        Batch unread;
        Listing* listing = nullptr;
        std::size_t until_prefetch = 0;
    };

    /// Executes the requests that one read from the socket holds, at least one, and takes them from `input`.
    void execute(Input& input, std::span<Reply> replies);

private:
    static constexpr std::size_t prefetch_window = prefetch_distance / 2;

    void prefetch(std::span<const Request, 3 * prefetch_window> coming) const;
    Reply execute(const Request& request, Listing* listing);
    void note_first_use(Op op);

    /// Finds a key, unless it is dead.
    KeyRef look_up(Database& database, const Request& request, Steps steps);
    /// The deadline that a request gives a key which has `current`.
    [[nodiscard]] Deadline deadline_after(const Request& request, Deadline current) const;
    void touch(KeyRef key, bool writes);
    void change_deadline(Database& database, KeyRef key, Deadline deadline);
    void delete_as_expired(Database& database, KeyRef key);
    void count_expired_at_once(ShapeId shape);

    Reply read(Database& database, const Request& request);
    Reply set(Database& database, const Request& request);
    void set_in_the_past(Database& database, KeyRef key, ShapeId shape);
    Reply expire(Database& database, const Request& request);
    Reply del(Database& database, const Request& request);

    // In enumeration.cpp.
    Reply scan(Database& database, const Request& request, Listing* listing);
    Reply keys(Database& database, Listing* listing);
    Reply random_key(Database& database);

    ServerState& state_;
    Eviction& eviction_;
    Random random_;
    KeySampler sampler_;
    std::vector<Record> dead_;  ///< that one SCAN met
    std::uint32_t ops_used_ = 0;
};

}  // namespace ttlsim
