#include "live/remote/watch.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/error.hpp"

namespace ttlsim {
namespace {

using namespace std::chrono_literals;

/// Tells when MONITOR has become a burden: its output piles up in the server, or the server is slow to answer.
class Pulse {
public:
    explicit Pulse(RemoteServer& server) : server_(&server) {
        const auto [info, wait] = take();
        usual_wait_ = wait;
        usual_buffers_ = buffers_in(info);
        // The pile counts toward maxmemory, and so would evict keys.
        if (const double limit = info.number("maxmemory").value_or(0); limit > 0)
            most_pile_ = std::min(most_pile_, std::max(0.01 * limit, 1e6));
    }

    /// Null while all is well.
    const char* trouble() {
        const auto [info, wait] = take();
        slow_answers_ = wait > 2 * usual_wait_ + 250ms ? slow_answers_ + 1 : 0;
        if (slow_answers_ == 2) return "the server became slow to answer";
        return buffers_in(info) - usual_buffers_ > most_pile_ ? "its output piled up in the server" : nullptr;
    }

private:
    std::pair<Info, Duration> take() {
        const WallClock::time_point asked = WallClock::now();
        Info info = server_->info("memory");
        return {std::move(info), WallClock::now() - asked};
    }

    static double buffers_in(const Info& info) { return info.number("mem_clients_normal").value_or(0); }

    RemoteServer* server_;
    Duration usual_wait_{};
    double usual_buffers_ = 0;
    double most_pile_ = 32e6;
    int slow_answers_ = 0;
};

void take_lines(RemoteServer& monitor, Capture& capture) {
    monitor.read();
    while (const WireReply line = monitor.next_reply()) {
        try {
            if (line->type == REDIS_REPLY_STATUS) capture.add(text_of(*line));
        } catch (const InputError& error) {
            monitor.fail(fmt::format("sends a capture that cannot be read: {}", error.what()));
        }
    }
}

}  // namespace

std::string watch_servers(std::span<Watched> servers, Duration length, const Progress& progress, Capture& capture) {
    std::vector<Pulse> pulses;
    std::vector<pollfd> sockets;
    pulses.reserve(servers.size());
    for (Watched& server : servers) pulses.emplace_back(server.control);
    for (Watched& server : servers) {
        const WireReply reply = server.monitor.call({"MONITOR"});
        if (reply->type == REDIS_REPLY_ERROR)
            return fmt::format("MONITOR is refused ({}), so the traffic is inferred from the sample and INFO.",
                               error_code_of(*reply));
        sockets.push_back(server.monitor.interest());
    }

    const WallClock::time_point start = WallClock::now();
    WallClock::time_point next_pulse = start;
    for (Duration passed{}; passed < length && !capture.is_full(); passed = WallClock::now() - start) {
        const char* trouble = nullptr;
        if (start + passed >= next_pulse) {
            for (auto pulse = pulses.begin(); pulse != pulses.end() && trouble == nullptr; ++pulse)
                trouble = pulse->trouble();
            next_pulse = WallClock::now() + 250ms;
            progress(to_seconds(passed) / to_seconds(length));
            // The pulse itself is a line, so even an idle server's capture keeps up with the clock.
            if (to_seconds(passed) - capture.seconds() > 2) trouble = "it fell behind the server";
        }
        if (trouble != nullptr)
            return fmt::format("The capture was stopped after {}, since {}.",
                               humanize(to_seconds(passed), Unit::seconds), trouble);
        await_sockets(sockets, length - passed);
        for (std::size_t at = 0; at < sockets.size(); ++at) {
            if (sockets[at].revents != 0) take_lines(servers[at].monitor, capture);
        }
    }
    return "";
}

}  // namespace ttlsim
