#include "import/rdb/checksum.hpp"

#include <array>

#include <boost/crc.hpp>
#ifdef __PCLMUL__
#include <immintrin.h>
#endif

namespace ttlsim {
namespace {

constexpr std::uint64_t jones_polynomial = 0xad93d23594c935a9;

constexpr std::uint64_t reflected(std::uint64_t word) {
    std::uint64_t mirror = 0;
    for (int bit = 0; bit < 64; ++bit, word >>= 1U) mirror = (mirror << 1U) | (word & 1U);
    return mirror;
}

/// x^power modulo the polynomial, in the CRC's bit order.
[[maybe_unused]] constexpr std::int64_t power_of_x(int power) {
    std::uint64_t rest = 1;
    while (power-- > 0) rest = (rest << 1U) ^ ((rest >> 63U) * jones_polynomial);
    return static_cast<std::int64_t>(reflected(rest));
}

using Crc = boost::crc_optimal<64, jones_polynomial, 0, 0, true, true>;

}  // namespace

std::uint64_t rdb_checksum(std::uint64_t checksum, std::string_view bytes) {
    Crc crc(reflected(checksum));
#ifdef __PCLMUL__
    // The library takes a byte at a time, which would be most of an import. So the bytes are first folded, 16 at a
    // time, into 16 that have the same CRC.
    if (constexpr std::size_t block = 16; bytes.size() >= block) {
        const auto next_block = [&] {
            const __m128i next = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes.data()));
            bytes.remove_prefix(block);
            return next;
        };
        constexpr std::array factors{power_of_x(191), power_of_x(127)};
        const __m128i shift = _mm_set_epi64x(factors[1], factors[0]);
        __m128i folded = next_block() ^ _mm_cvtsi64_si128(static_cast<std::int64_t>(checksum));
        while (bytes.size() >= block) {
            folded =
                _mm_clmulepi64_si128(folded, shift, 0x00) ^ _mm_clmulepi64_si128(folded, shift, 0x11) ^ next_block();
        }
        crc.reset();
        crc.process_bytes(&folded, block);
    }
#endif
    crc.process_bytes(bytes.data(), bytes.size());
    return crc.checksum();
}

}  // namespace ttlsim
