#include "import/rdb/checksum.hpp"

#include <array>

#include <boost/crc.hpp>
#ifdef __PCLMUL__
#include <wmmintrin.h>  // SIMDe 0.7.2 forgets it
#endif
#include <simde/x86/clmul.h>

namespace ttlsim {
namespace {

constexpr std::uint64_t jones_polynomial = 0xad93d23594c935a9;

constexpr std::uint64_t reflected(std::uint64_t word) {
    std::uint64_t mirror = 0;
    for (int bit = 0; bit < 64; ++bit, word >>= 1U) mirror = (mirror << 1U) | (word & 1U);
    return mirror;
}

/// x^power modulo the polynomial, in the CRC's bit order.
constexpr std::int64_t power_of_x(int power) {
    std::uint64_t rest = 1;
    while (power-- > 0) rest = (rest << 1U) ^ ((rest >> 63U) * jones_polynomial);
    return static_cast<std::int64_t>(reflected(rest));
}

using Crc = boost::crc_optimal<64, jones_polynomial, 0, 0, true, true>;

}  // namespace

/// The library takes a byte at a time, which would be most of an import. So the bytes are first folded, 16 at a time,
/// into 16 that have the same CRC.
std::uint64_t rdb_checksum(std::uint64_t checksum, std::string_view bytes) {
    constexpr std::size_t block = 16;
    Crc crc(reflected(checksum));
    if (bytes.size() >= block) {
        constexpr std::array factors{power_of_x(191), power_of_x(127)};
        const simde__m128i shift = simde_mm_loadu_si128(factors.data());
        simde__m128i folded = simde_mm_xor_si128(simde_mm_loadu_si128(bytes.data()),
                                                 simde_mm_cvtsi64_si128(static_cast<std::int64_t>(checksum)));
        for (bytes.remove_prefix(block); bytes.size() >= block; bytes.remove_prefix(block)) {
            folded = simde_mm_xor_si128(simde_mm_xor_si128(simde_mm_clmulepi64_si128(folded, shift, 0x00),
                                                           simde_mm_clmulepi64_si128(folded, shift, 0x11)),
                                        simde_mm_loadu_si128(bytes.data()));
        }
        crc.reset();
        crc.process_bytes(&folded, block);
    }
    crc.process_bytes(bytes.data(), bytes.size());
    return crc.checksum();
}

}  // namespace ttlsim
