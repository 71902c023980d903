#pragma once

#include <functional>
#include <initializer_list>

#include "import/info.hpp"
#include "live/redis_connection.hpp"
#include "live/server_process.hpp"

namespace ttlsim {

/// A connection to a server that we started; there is no way to make one to another, so all that writes takes this
/// type. Any failure is a std::runtime_error that says what became of the server.
class ServerLink final : public RedisConnection {
public:
    /// Connects and logs in. The server must outlive the link.
    explicit ServerLink(const ServerProcess& server);

    /// As try_call(), but an error is a failure.
    WireReply call(std::initializer_list<std::string_view> words);
    Info info();

    /// Calls `queue_next`, which queues commands, until it returns false. Waits for all replies; an error is a failure.
    void pipeline(const std::function<bool()>& queue_next);

    [[noreturn]] void fail(const std::string& trouble) const override { server_->fail(trouble); }
    [[noreturn]] void fail_on(const redisReply& error) const;

private:
    const ServerProcess* server_;
};

}  // namespace ttlsim
