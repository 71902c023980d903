#pragma once

#include <span>

#include <poll.h>

#include "core/time.hpp"

// The calls that only Linux has. On other systems each does the nearest portable thing.
namespace ttlsim {

/// The cores that this process may run on.
unsigned usable_cores();

/// Waits until a socket is ready, a signal comes, or `longest` has passed, which is under a second.
void poll_sockets(std::span<pollfd> sockets, Duration longest);

/// For a child after a fork: the kernel kills it if its parent dies.
void die_with_parent();

/// Asks for huge pages under the heap from `allocation` on. Lookups at random in a large store otherwise spend much of
/// their time translating addresses.
void prefer_huge_pages(void* allocation);

}  // namespace ttlsim
