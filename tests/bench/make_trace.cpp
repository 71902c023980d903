// Prints a synthetic trace in Twitter's format: Zipf popularity, 20,000 requests a second, a fifth of them writes.
#include <string>

#include <fmt/format.h>

#include "workload/zipf.hpp"

int main(int count, char** arguments) {
    if (count != 3) {
        fmt::print(stderr, "usage: make_trace REQUESTS KEYS\n");
        return 2;
    }
    const std::uint64_t requests = std::stoull(arguments[1]);
    const ttlsim::Zipf popularity(std::stoull(arguments[2]), 1.0);
    ttlsim::Random random(1, "trace");
    for (std::uint64_t request = 0; request < requests; ++request) {
        const std::uint64_t name = ttlsim::scramble(popularity(random));
        const bool writes = random.below(5) == 0;
        const int ttl_s = name % 4 == 0 ? 60 : 3600;
        fmt::print("{},q:{:016x},18,{},1,{},{}\n", request / 20'000, name, 40 + name % 300, writes ? "set" : "get",
                   writes ? ttl_s : 0);
    }
}
