#include "import/rdb/input.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include <boost/crc.hpp>
#include <fmt/format.h>

#include "core/digits.hpp"
#include "core/error.hpp"

#ifdef __PCLMUL__
#include <immintrin.h>
#endif

namespace ttlsim {
namespace {

// The first byte of a length or a string.
constexpr std::uint8_t length_32 = 0x80;
constexpr std::uint8_t length_64 = 0x81;
constexpr std::uint8_t integer_8 = 0xc0;
constexpr std::uint8_t integer_16 = 0xc1;
constexpr std::uint8_t integer_32 = 0xc2;
constexpr std::uint8_t lzf = 0xc3;

/// LZF writes at most 264 bytes for three.
constexpr std::uint64_t best_ratio = 88;

/// Fills `head` with the first bytes of an LZF string, and stops there. False if `packed` is not such a string.
bool unpack_lzf_head(std::string_view packed, std::span<char> head) {
    std::size_t read = 0;
    const auto next = [&]() -> std::size_t {
        return read++ < packed.size() ? static_cast<std::uint8_t>(packed[read - 1]) : 0;
    };
    for (std::size_t written = 0; written < head.size();) {
        // Three bits of length and five of distance back; with no length, the five count literal bytes.
        const std::size_t control = next();
        const std::size_t low = control % 32;
        std::size_t length = control / 32;
        if (length == 7) length += next();
        const std::size_t distance = length == 0 ? 0 : low * 256 + next() + 1;
        if (distance > written) return false;
        const std::size_t end = std::min(head.size(), written + (length == 0 ? low + 1 : length + 2));
        for (; written < end; ++written)
            head[written] = distance == 0 ? static_cast<char>(next()) : head[written - distance];
    }
    return read <= packed.size();
}

constexpr std::uint64_t jones_polynomial = 0xad93d23594c935a9;

/// x^power modulo the polynomial, in the CRC's bit order.
[[maybe_unused]] constexpr std::int64_t power_of_x(int power) {
    std::uint64_t rest = 1;
    while (power-- > 0) rest = (rest << 1U) ^ ((rest >> 63U) * jones_polynomial);
    return static_cast<std::int64_t>(reverse_bits(rest));
}

using Crc = boost::crc_optimal<64, jones_polynomial, 0, 0, true, true>;

}  // namespace

void RdbInput::refill() {
    checksum();
    const std::size_t kept = unread_.size();
    std::memmove(buffer_.data(), unread_.data(), kept);
    const std::size_t count = file_.read(std::span(buffer_).subspan(kept));
    bytes_buffered_ += count;
    unread_ = {buffer_.data(), kept + count};
    unsummed_ = buffer_.data();
}

void RdbInput::refill_or_fail(std::size_t count) {
    refill();
    if (unread_.size() >= count) return;
    unread_.remove_prefix(unread_.size());
    fail("the file ends too soon: it is truncated, or a length in it is corrupt");
}

std::string_view RdbInput::whole_string() {
    const bool is_compressed = peek() == lzf;
    if (is_compressed) byte();
    const auto stored = static_cast<std::uint64_t>(checked_size(length()));
    const std::uint64_t size = is_compressed ? length() : stored;
    // It grows only as the file supplies the bytes, whatever a corrupt length says.
    std::string read;
    while (read.size() < stored) read += bytes(std::min<std::uint64_t>(stored - read.size(), 4096));
    if (!is_compressed) return whole_ = std::move(read);
    if (size > stored * best_ratio) fail("the file is corrupt: a compressed string has an impossible size");
    whole_.resize(size);
    if (!unpack_lzf_head(read, whole_)) fail("the file is corrupt: a compressed string does not decompress");
    return whole_;
}

std::uint64_t RdbInput::checksum() {
    checksum_ = rdb_checksum(checksum_, {unsummed_, unread_.data()});
    unsummed_ = unread_.data();
    return checksum_;
}

std::size_t RdbInput::bytes_left() {
    refill();
    return unread_.size();
}

void RdbInput::fail(std::string_view cause) const {
    throw InputError(fmt::format("{}: at offset {}: {}", name(), bytes_buffered_ - unread_.size(), cause));
}

std::uint64_t RdbInput::long_length(std::uint8_t first) {
    if (first < length_32) return (first & 0x3fU) << 8U | byte();
    if (first > length_64) fail(fmt::format("the file is corrupt: no length starts with 0x{:02x}", first));
    std::uint64_t length = 0;
    for (const char part : bytes(first == length_32 ? 4 : 8)) length = length << 8U | static_cast<std::uint8_t>(part);
    return length;
}

void RdbInput::skip(std::uint64_t count) {
    while (count > unread_.size()) {
        count -= unread_.size();
        unread_.remove_prefix(unread_.size());
        refill_or_fail(1);
    }
    unread_.remove_prefix(count);
}

void RdbInput::skip_lengths(int count) {
    while (count-- > 0) length();
}

Bytes RdbInput::checked_size(std::uint64_t length) const {
    constexpr std::uint64_t longest = std::uint64_t{1} << 36U;
    if (length > longest) fail(fmt::format("the file is corrupt: a string cannot have {} bytes", length));
    return static_cast<Bytes>(length);
}

RdbInput::String RdbInput::string(Head head) {
    const std::uint8_t first = peek();
    if (first < integer_8 || first > lzf) {
        const Bytes size = checked_size(length());
        return {size, keep_head_and_skip(size)};
    }
    byte();
    if (first == lzf) return compressed_string(head == Head::always);

    std::int32_t number = 0;
    switch (first) {
        case integer_8: number = static_cast<std::int8_t>(byte()); break;  // NOLINT(bugprone-signed-char-misuse)
        case integer_16: number = static_cast<std::int16_t>(little_endian(bytes(2))); break;
        case integer_32: number = static_cast<std::int32_t>(little_endian(bytes(4))); break;
    }
    const char* end = std::to_chars(scratch_.data(), scratch_.data() + scratch_.size(), number).ptr;
    return {end - scratch_.data(), {scratch_.data(), end}};
}

std::string_view RdbInput::keep_head_and_skip(Bytes length) {
    const auto size = static_cast<std::uint64_t>(length);
    const std::string_view head = bytes(std::min<std::uint64_t>(size, head_size));
    if (size - head.size() <= unread_.size()) [[likely]] {
        unread_.remove_prefix(size - head.size());
        return head;
    }
    head.copy(scratch_.data(), head.size());
    skip(size - head.size());
    return {scratch_.data(), head.size()};
}

RdbInput::String RdbInput::compressed_string(bool decompresses) {
    const auto packed = static_cast<std::uint64_t>(checked_size(length()));
    const Bytes size = checked_size(length());
    const auto unpacked = static_cast<std::uint64_t>(size);
    if (packed == 0 || unpacked > packed * best_ratio)
        fail("the file is corrupt: a compressed string has an impossible size");
    if (!decompresses) {
        skip(packed);
        return {size, {}};
    }

    // No instruction reads more than twice what it writes, and the last reads at most 33 bytes.
    const std::string_view start = bytes(std::min<std::uint64_t>(packed, 2 * head_size + 33));
    const std::span head(scratch_.data(), std::min<std::uint64_t>(unpacked, head_size));
    if (!unpack_lzf_head(start, head)) fail("the file is corrupt: a compressed string does not decompress");
    skip(packed - start.size());
    return {size, {head.data(), head.size()}};
}

std::uint64_t rdb_checksum(std::uint64_t checksum, std::string_view bytes) {
    Crc crc(reverse_bits(checksum));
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
