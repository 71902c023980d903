#pragma once

#include "run/result.hpp"
#include "server/server.hpp"

namespace ttlsim {

/// Whether a run gives RSS and all that follows from it. The model knows only jemalloc's pages.
inline bool predicts_rss(const Settings& settings) {
    return settings.allocator != Allocator::libc;
}

/// The figures of the memory that the kernel sees, of children, and of the queues for replicas and subscribers.
void add_footprint(Summary& summary, const Server& server);

}  // namespace ttlsim
