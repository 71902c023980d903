#include "live/fork_probe.hpp"

#include <algorithm>
#include <array>
#include <thread>

#include <fmt/format.h>

#include "core/random.hpp"
#include "live/server_link.hpp"

namespace ttlsim {

ForkReadings measure_fork(const ServerBinary& binary, int keys) {
    using namespace std::chrono_literals;
    constexpr std::size_t value_bytes = 192;
    constexpr int snapshots = 3;
    const ServerProcess server(binary.path, {"hz 200"});  // cron notices the end of a child
    ServerLink link(server);
    Random random(1, "fork probe");
    int written = 0;
    link.pipeline([&] {
        std::string value;
        while (value.size() < value_bytes) value += fmt::format("{:016x}", random.bits());
        link.queue(std::to_array<std::string_view>({"SET", fmt::format("k:{}", written), value}));
        return ++written < keys;
    });

    ForkReadings readings;
    for (int snapshot = 0; snapshot < snapshots; ++snapshot) {
        const WallClock::time_point start = WallClock::now();
        link.call({"BGSAVE"});
        Info info = link.info();
        for (; info.number("rdb_bgsave_in_progress") == 1; info = link.info()) {
            if (WallClock::now() - start > 20s) server.fail("did not save a snapshot within 20 s");
            std::this_thread::sleep_for(5ms);
        }
        if (info.text("rdb_last_bgsave_status") != "ok") server.fail("could not save a snapshot");
        const double pages = info.number("used_memory_rss").value_or(0) / page_bytes;
        readings.page_ns.push_back(1000 * info.number("latest_fork_usec").value_or(0) / std::max(1.0, pages));
        readings.bytes_a_second.push_back(info.number("used_memory").value_or(0) /
                                          to_seconds(WallClock::now() - start));
    }
    std::ranges::sort(readings.page_ns);
    std::ranges::sort(readings.bytes_a_second);
    return readings;
}

}  // namespace ttlsim
