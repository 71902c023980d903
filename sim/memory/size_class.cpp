#include "memory/size_class.hpp"

#include <algorithm>
#include <bit>

namespace ttlsim {

Bytes size_class(Bytes bytes, Allocator allocator) {
    if (allocator == Allocator::libc) return std::max<Bytes>(24, round_up(bytes + 8, 16) - 8);
    if (bytes <= 8) return 8;
    if (bytes <= 64) return round_up(bytes, allocator == Allocator::jemalloc ? 8 : 16);
    // Four classes to each doubling.
    return round_up(bytes, static_cast<Bytes>(std::bit_floor(static_cast<std::uint64_t>(bytes - 1))) / 4);
}

}  // namespace ttlsim
