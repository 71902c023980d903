#include "core/system.hpp"

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <thread>
#include <utility>

#ifdef __linux__
#include <malloc.h>
#include <sched.h>
#include <sys/mman.h>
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

void prefer_huge_pages(void* allocation) {
    // A huge page must lie wholly inside the heap when it is first touched, so the heap has to grow in long steps.
    constexpr int step = 16 << 20;
#ifdef __GLIBC__
    [[maybe_unused]] static const int padded = ::mallopt(M_TOP_PAD, step) + ::mallopt(M_MMAP_THRESHOLD, step);
#endif
    constexpr std::uintptr_t huge_page = 2 << 20;
    const auto address = reinterpret_cast<std::uintptr_t>(allocation);
    thread_local std::uintptr_t last_page = 0;
    if (std::exchange(last_page, address / huge_page) == address / huge_page) return;
    ::madvise(static_cast<char*>(allocation) - address % huge_page, step, MADV_HUGEPAGE);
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

void prefer_huge_pages(void* /*allocation*/) {}

#endif

}  // namespace ttlsim
