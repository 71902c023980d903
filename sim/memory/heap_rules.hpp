#pragma once

#include "core/units.hpp"

namespace ttlsim {

inline constexpr Bytes page_bytes = 4096;
/// Larger blocks get pages of their own.
inline constexpr Bytes largest_small_block = 14336;

/// How a server version, with its jemalloc, treats pages.
struct HeapRules {
    bool pads_large_blocks = true;                    ///< with a page, so that they start anywhere in one
    Duration purge_delay = std::chrono::seconds{10};  ///< for which a purged page still counts as resident
    bool child_gives_back = false;                    ///< the whole pages of each value that it has written
    int cached_slabs = 2;                             ///< the thread cache of a class holds this many slabs' worth,
    int most_cached_blocks = 200;                     ///< up to this many blocks
};

}  // namespace ttlsim
