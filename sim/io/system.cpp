#include "io/system.hpp"

#include <algorithm>
#include <csignal>
#include <thread>

#ifdef __linux__
#include <sched.h>
#include <sys/prctl.h>
#endif

namespace ttlsim {

#ifdef __linux__

unsigned usable_cores() {
    cpu_set_t allowed{};
    return ::sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? static_cast<unsigned>(CPU_COUNT(&allowed)) : 1;
}

void poll_sockets(std::span<pollfd> sockets, Duration longest) {
    const timespec timeout{.tv_sec = 0, .tv_nsec = longest.count()};
    ::ppoll(sockets.data(), sockets.size(), &timeout, nullptr);
}

void die_with_parent() {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
}

#else

unsigned usable_cores() {
    return std::max(1U, std::thread::hardware_concurrency());
}

void poll_sockets(std::span<pollfd> sockets, Duration longest) {
    // Rounded down, so that no request is sent late.
    ::poll(sockets.data(), static_cast<nfds_t>(sockets.size()), static_cast<int>(longest / Millis{1}));
}

void die_with_parent() {}

#endif

}  // namespace ttlsim
