#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include <simde/x86/sse2.h>

#include "core/text.hpp"

namespace ttlsim {

/// The cells of one row of a trace. Only keys hold delimiters, and Twitter's do so without quotes, so quotes do not
/// guide the cut.
///
/// It works on many bytes at a time. The widths of cells follow no pattern, so a loop over their bytes would spend
/// most of its time on mispredicted branches.
class CsvRow {
public:
    explicit CsvRow(char delimiter) : delimiter_(delimiter) {}

    void cut(std::string_view text) {
        text_ = text;
        if (starts_.size() < text.size() + 2) starts_.resize(text.size() + 2);
        std::size_t* start = starts_.data();
        for (std::size_t offset = 0; offset < text.size(); offset += 64) {
            for (Word found = delimiters_from(offset); found != 0; found &= found - 1) {
                *++start = offset + static_cast<std::size_t>(std::countr_zero(found)) + 1;
            }
        }
        *++start = text.size() + 1;
        size_ = static_cast<std::size_t>(start - starts_.data());
    }

    /// Brings a longer row down to `count` cells: empty ones go from the end, and the rest of the surplus joins `key`.
    void fit(std::size_t count, std::size_t key) {
        while (size_ > count && (*this)[size_ - 1].empty()) --size_;
        if (size_ <= count) return;
        std::copy(&starts_[key + 1 + size_ - count], &starts_[size_] + 1, &starts_[key + 1]);
        size_ = count;
    }

    [[nodiscard]] std::size_t size() const { return size_; }

    /// Without padding or quotes.
    std::string_view operator[](std::size_t column) const {
        const std::string_view cell(text_.data() + starts_[column], width(column));
        return !cell.empty() && cell.front() > '"' && cell.back() > '"' ? cell : undressed(cell);
    }

    /// The cell's value if it is one to eight digits and nothing else, or else -1.
    [[nodiscard]] std::int64_t short_number(std::size_t column) const {
        const std::size_t digits = width(column);
        if (digits - 1 >= sizeof(Word)) return -1;
        Word word = (word_at(starts_[column]) ^ each_byte('0')) << (64 - 8 * digits);
        if ((((word + each_byte(0x80 - 10)) | word) & each_byte(0x80)) != 0) return -1;
        // Neighbours combine into pairs of digits, then fours, then all eight.
        word = (word * 10 + (word >> 8U)) & 0x00ff00ff00ff00ffU;
        word = (word * 100 + (word >> 16U)) & 0x0000ffff0000ffffU;
        return static_cast<std::int64_t>((word * 10'000 + (word >> 32U)) & 0xffffffffU);
    }

    [[nodiscard]] bool is_blank() const {
        for (const char byte : text_) {
            if (byte != delimiter_ && byte != '"' && !is_space(byte)) return false;
        }
        return true;
    }

private:
    using Word = std::uint64_t;
    static_assert(std::endian::native == std::endian::little);

    static constexpr Word each_byte(unsigned char byte) { return Word{0x0101010101010101} * byte; }

    [[nodiscard]] std::size_t width(std::size_t column) const { return starts_[column + 1] - starts_[column] - 1; }

    /// The bytes from `offset`, which is inside the row, with zeros for those past its end.
    [[nodiscard]] Word word_at(std::size_t offset) const {
        Word word = 0;
        if (text_.size() < sizeof word) [[unlikely]] {
            std::memcpy(&word, text_.data() + offset, text_.size() - offset);
            return word;
        }
        const std::size_t from = std::min(offset, text_.size() - sizeof word);
        std::memcpy(&word, text_.data() + from, sizeof word);
        return word >> 8 * (offset - from);
    }

    /// A bit for each of up to 64 bytes.
    [[nodiscard]] Word delimiters_from(std::size_t offset) const {
        const std::size_t end = std::min(text_.size(), offset + 64);
        Word found = 0;
        if (constexpr std::size_t lane = 16; end - offset >= lane) {
            const auto find_at = [&](std::size_t at) {
                const simde__m128i bytes = simde_mm_loadu_si128(text_.data() + at);
                const auto same = static_cast<Word>(simde_mm_movemask_epi8(
                    simde_mm_cmpeq_epi8(bytes, simde_mm_set1_epi8(static_cast<std::int8_t>(delimiter_)))));
                found |= same << (at - offset);
            };
            for (std::size_t at = offset; at + lane < end; at += lane) find_at(at);
            find_at(end - lane);
            return found;
        }
        for (std::size_t at = offset; at < end; ++at) found |= Word{text_[at] == delimiter_} << (at - offset);
        return found;
    }

    [[gnu::cold]] static std::string_view undressed(std::string_view cell) {
        cell = trim(cell);
        return cell.size() >= 2 && cell.front() == '"' && cell.back() == '"' ? cell.substr(1, cell.size() - 2) : cell;
    }

    char delimiter_;
    std::string_view text_;
    std::vector<std::size_t> starts_;  ///< of each cell, and of the one that would follow the last
    std::size_t size_ = 0;
};

}  // namespace ttlsim
