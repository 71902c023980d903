#pragma once

#include <bit>
#include <cstdint>
#include <vector>

namespace ttlsim {

/// A set of small indices that finds its next member a word at a time.
class Marks {
public:
    static constexpr std::size_t none = SIZE_MAX;

    explicit Marks(std::size_t size = 0) : words_((size + 63) / 64) {}

    /// Makes room for indices below `size`. Those of a new word, which may lie beyond it, are members or not.
    void grow(std::size_t size, bool members) { words_.resize((size + 63) / 64, members ? ~std::uint64_t{0} : 0); }

    void set(std::size_t index, bool member = true) {
        std::uint64_t& word = words_[index / 64];
        word = (word & ~bit(index)) | (member ? bit(index) : 0);
    }

    [[nodiscard]] bool contains(std::size_t index) const { return (words_[index / 64] & bit(index)) != 0; }

    /// The first member at or after `index`, or `none`.
    [[nodiscard]] std::size_t next(std::size_t index) const {
        std::uint64_t wanted = ~(bit(index) - 1);
        for (std::size_t word = index / 64; word < words_.size(); ++word, wanted = ~std::uint64_t{0}) {
            if (const std::uint64_t found = words_[word] & wanted) {
                return word * 64 + static_cast<std::size_t>(std::countr_zero(found));
            }
        }
        return none;
    }

private:
    static constexpr std::uint64_t bit(std::size_t index) { return std::uint64_t{1} << (index % 64); }

    std::vector<std::uint64_t> words_;
};

}  // namespace ttlsim
