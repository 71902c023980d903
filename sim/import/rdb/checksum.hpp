#pragma once

#include <cstdint>
#include <string_view>

namespace ttlsim {

/// The CRC-64 of an RDB file, carried on from `checksum` over `bytes`. That of no bytes is 0.
std::uint64_t rdb_checksum(std::uint64_t checksum, std::string_view bytes);

}  // namespace ttlsim
