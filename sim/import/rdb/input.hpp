#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/units.hpp"
#include "io/input_file.hpp"

namespace ttlsim {

/// The lengths and strings that an RDB file is made of, read through a buffer of fixed size. All that goes wrong is
/// an InputError with the file's name and the offset.
class RdbInput {
public:
    /// No more of a string than this is ever needed: a key's prefix, or the header of a packed collection.
    static constexpr std::size_t head_size = 64;

    struct String {
        Bytes length = 0;       ///< once it is decompressed or written in decimal
        std::string_view head;  ///< valid until the next read
    };

    /// Whether a compressed string gets its head. It is too long to be a number, so most readers can do without.
    enum class Head : bool { if_plain, always };

    explicit RdbInput(const std::filesystem::path& path) : file_(path) {}

    std::uint8_t peek() {
        need(1);
        return static_cast<std::uint8_t>(unread_.front());
    }

    std::uint8_t byte() { return static_cast<std::uint8_t>(bytes(1).front()); }

    /// A few bytes, valid until the next read.
    std::string_view bytes(std::size_t count) {
        need(count);
        const std::string_view taken(unread_.data(), count);
        unread_.remove_prefix(count);
        return taken;
    }

    std::uint64_t length() {
        const std::uint8_t first = byte();
        return first < 64 ? first : long_length(first);
    }

    void skip(std::uint64_t count);
    void skip_lengths(int count);

    String string(Head head = Head::if_plain);

    /// All of a string, valid until the next call.
    std::string_view whole_string();

    /// Of all the bytes read so far.
    std::uint64_t checksum();
    /// How many bytes are left, if those are a few hundred at most; else at least that many.
    std::size_t bytes_left();

    [[nodiscard]] const std::string& name() const { return file_.name(); }
    [[noreturn]] void fail(std::string_view cause) const;

private:
    void need(std::size_t count) {
        if (unread_.size() < count) [[unlikely]] {
            refill_or_fail(count);
        }
    }

    void refill();
    void refill_or_fail(std::size_t count);
    std::uint64_t long_length(std::uint8_t first);
    Bytes checked_size(std::uint64_t length) const;
    String compressed_string(bool decompresses);
    std::string_view keep_head_and_skip(Bytes length);

    InputFile file_;
    std::vector<char> buffer_ = std::vector<char>(std::size_t{1} << 17U);
    std::string_view unread_{buffer_.data(), buffer_.data()};
    const char* unsummed_ = buffer_.data();  ///< the first byte that checksum_ does not cover
    std::uint64_t checksum_ = 0;
    std::uint64_t bytes_buffered_ = 0;  ///< since the start of the file
    std::array<char, head_size> scratch_{};
    std::string whole_;
};

/// An unsigned integer of up to eight bytes, least significant first.
constexpr std::uint64_t little_endian(std::string_view bytes) {
    std::uint64_t number = 0;
    for (std::size_t at = bytes.size(); at-- > 0;) number = number << 8U | static_cast<std::uint8_t>(bytes[at]);
    return number;
}

/// The CRC-64 of an RDB file, carried on from `checksum` over `bytes`. That of no bytes is 0.
std::uint64_t rdb_checksum(std::uint64_t checksum, std::string_view bytes);

}  // namespace ttlsim
