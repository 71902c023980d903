#include "live/server_link.hpp"

#include "core/text.hpp"

namespace ttlsim {

ServerLink::ServerLink(const ServerProcess& server) : RedisConnection(std::chrono::minutes{1}), server_(&server) {
    open(redisConnect("127.0.0.1", server.port()));
    if (!server.password().empty()) call({"AUTH", server.password()});
}

WireReply ServerLink::call(std::initializer_list<std::string_view> words) {
    WireReply reply = try_call(words);
    if (reply->type == REDIS_REPLY_ERROR) fail_on(*reply);
    return reply;
}

Info ServerLink::info() {
    return parse_info(text_of(*call({"INFO"})), "the server's INFO");
}

void ServerLink::pipeline(const std::function<bool()>& queue_next) {
    // Bounds the buffers on both sides, which would otherwise show in the server's peak memory.
    constexpr std::int64_t window = 2000;
    for (bool more = true; more || unanswered_ > 0;) {
        while (more && !is_full() && unanswered_ < window) more = queue_next();
        if (unanswered_ > 0) exchange();
        while (const WireReply reply = next_reply()) {
            if (reply->type == REDIS_REPLY_ERROR) fail_on(*reply);
        }
    }
}

void ServerLink::fail_on(const redisReply& error) const {
    server_->fail("replied with the error " + excerpt(text_of(error)));
}

}  // namespace ttlsim
