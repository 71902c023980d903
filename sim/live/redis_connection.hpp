#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <hiredis/hiredis.h>
#include <openssl/bio.h>
#include <poll.h>

#include "core/time.hpp"

namespace ttlsim {

using WallClock = std::chrono::steady_clock;

struct FreeWireReply {
    void operator()(redisReply* reply) const { freeReplyObject(reply); }
};
/// A reply as hiredis parsed it.
using WireReply = std::unique_ptr<redisReply, FreeWireReply>;

std::string_view text_of(const redisReply& reply);

/// Commands out and replies in, over a plain or a TLS stream. A subclass says whom it may reach.
class RedisConnection {
public:
    using Words = std::span<const std::string_view>;

    RedisConnection(RedisConnection&&) = default;
    RedisConnection& operator=(RedisConnection&&) = default;
    virtual ~RedisConnection() = default;

    /// Sends one command and waits for its reply, which may be an error.
    WireReply try_call(Words words);
    /// Sends what is queued, and waits for the next reply.
    WireReply await_reply();

    // For a caller with an event loop of its own. None of these waits.

    void queue(Words words);
    /// Whether enough is queued to keep the server busy for one read.
    [[nodiscard]] bool is_full() const { return unsent_.size() >= 16 << 10; }
    /// What to wait for.
    [[nodiscard]] pollfd interest() const;
    /// Sends what the socket will take.
    void write();
    /// Takes in what has arrived.
    void read();
    /// Null if no whole reply has been read.
    WireReply next_reply();
    /// To call after each wait. Fails if a reply has been due for too long.
    void check_patience();

    /// Throws std::runtime_error. `trouble` has the server as its subject: "cannot be reached".
    [[noreturn]] virtual void fail(const std::string& trouble) const = 0;

protected:
    explicit RedisConnection(std::chrono::seconds patience) : patience_(patience) {}

    /// Takes over a socket that hiredis has connected, or failed to.
    void open(redisContext* connected);
    /// Waits a short while for the socket, then reads and writes.
    void exchange();

    std::unique_ptr<redisContext, void (*)(redisContext*)> context_{nullptr, redisFree};
    std::unique_ptr<BIO, void (*)(BIO*)> stream_{nullptr, BIO_free_all};
    std::int64_t unanswered_ = 0;
    bool has_answered_ = false;

private:
    /// The bytes that a read or a write has moved.
    [[nodiscard]] std::size_t moved(int outcome) const;

    std::string unsent_;
    std::size_t reply_bytes_ = 0;  ///< read since the last whole reply
    std::chrono::seconds patience_;
    WallClock::time_point last_check_;
    Duration silence_{};  ///< while a reply was due
};

/// Waits for any of `sockets`, for at most `longest` and never for long. Throws if a held signal has come.
void await_sockets(std::span<pollfd> sockets, Duration longest);

}  // namespace ttlsim
