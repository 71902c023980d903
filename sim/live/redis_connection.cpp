#include "live/redis_connection.hpp"

#include <algorithm>
#include <array>
#include <new>
#include <utility>

#include <fmt/compile.h>

#include "core/system.hpp"
#include "live/held_signals.hpp"

namespace ttlsim {

using namespace std::chrono_literals;

/// Held signals are looked for at least this often.
constexpr Duration longest_wait = 50ms;

std::string_view text_of(const redisReply& reply) {
    return {reply.str, reply.len};
}

void RedisConnection::open(redisContext* connected) {
    context_.reset(connected);
    if (!context_) throw std::bad_alloc();
    if (context_->err != 0) fail(fmt::format("cannot be reached: {}", std::data(context_->errstr)));
    BIO_socket_nbio(context_->fd, 1);
    stream_.reset(BIO_new_socket(context_->fd, BIO_NOCLOSE));
}

WireReply RedisConnection::try_call(Words words) {
    queue(words);
    return await_reply();
}

WireReply RedisConnection::await_reply() {
    for (;; exchange()) {
        if (WireReply reply = next_reply()) return reply;
    }
}

void RedisConnection::queue(Words words) {
    unsent_ += fmt::format(FMT_COMPILE("*{}\r\n"), words.size());
    for (const std::string_view word : words)
        unsent_.append(fmt::format(FMT_COMPILE("${}\r\n"), word.size())).append(word).append("\r\n");
    ++unanswered_;
}

pollfd RedisConnection::interest() const {
    return {.fd = context_->fd, .events = static_cast<short>(unsent_.empty() ? POLLIN : POLLIN | POLLOUT)};
}

void RedisConnection::write() {
    const auto bytes = static_cast<int>(std::min<std::size_t>(unsent_.size(), INT32_MAX));
    if (bytes > 0) unsent_.erase(0, moved(BIO_write(stream_.get(), unsent_.data(), bytes)));
}

void RedisConnection::read() {
    // Room for a whole TLS record, so that none of it waits unseen by poll().
    std::array<char, 16384> received;
    const std::size_t bytes = moved(BIO_read(stream_.get(), received.data(), received.size()));
    redisReaderFeed(context_->reader, received.data(), bytes);
    if ((reply_bytes_ += bytes) > std::size_t{1} << 30U) fail("sends a reply that has no end");
    silence_ = {};
}

std::size_t RedisConnection::moved(int outcome) const {
    if (outcome <= 0 && !BIO_should_retry(stream_.get())) fail("has closed the connection");
    return static_cast<std::size_t>(std::max(outcome, 0));
}

WireReply RedisConnection::next_reply() {
    void* reply = nullptr;
    if (redisGetReplyFromReader(context_.get(), &reply) != REDIS_OK) fail("does not answer as Redis or Valkey does");
    if (reply == nullptr) return nullptr;
    unanswered_ = std::max<std::int64_t>(unanswered_ - 1, 0);
    has_answered_ = true;
    reply_bytes_ = 0;
    return WireReply(static_cast<redisReply*>(reply));
}

void RedisConnection::check_patience() {
    if (unanswered_ == 0) return;
    // A longer gap between checks is our own doing, as after Ctrl-Z.
    const WallClock::time_point now = WallClock::now();
    silence_ += std::min<Duration>(now - std::exchange(last_check_, now), longest_wait);
    if (silence_ > patience_) fail(fmt::format("did not answer for {} s", patience_.count()));
}

void RedisConnection::exchange() {
    pollfd socket = interest();
    await_sockets({&socket, 1}, Duration::max());
    if ((socket.revents & ~POLLOUT) != 0) read();
    if ((socket.revents & POLLOUT) != 0) write();
    check_patience();
}

void await_sockets(std::span<pollfd> sockets, Duration longest) {
    poll_sockets(sockets, std::clamp<Duration>(longest, 0ns, longest_wait));
    HeldSignals::check();
}

}  // namespace ttlsim
