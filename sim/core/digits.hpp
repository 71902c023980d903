#pragma once

#include <array>
#include <bit>
#include <charconv>
#include <concepts>
#include <cstdint>
#include <string_view>

namespace ttlsim {

inline constexpr auto powers_of_ten = [] {
    std::array<std::uint64_t, 20> powers{1};
    for (std::size_t exponent = 1; exponent < powers.size(); ++exponent) powers[exponent] = powers[exponent - 1] * 10;
    return powers;
}();

/// Without a branch, since random key numbers would mispredict it.
constexpr int decimal_digits(std::uint64_t number) {
    const std::uint64_t odd = number | 1U;
    // 1233 / 4096 is just under log10(2).
    const auto guess = static_cast<std::size_t>(64 - std::countl_zero(odd)) * 1233 / 4096;
    return static_cast<int>(guess) + static_cast<int>(odd >= powers_of_ten[guess]);
}

constexpr std::uint64_t reverse_bits(std::uint64_t word) {
    std::uint64_t mirror = 0;
    for (int bit = 0; bit < 64; ++bit, word >>= 1U) mirror = (mirror << 1U) | (word & 1U);
    return mirror;
}

/// std::from_chars, which libc++ lacks for a double on all but the newest systems.
std::from_chars_result read_number(std::string_view text, double& number);

std::from_chars_result read_number(std::string_view text, std::integral auto& number) {
    return std::from_chars(text.data(), text.data() + text.size(), number);
}

}  // namespace ttlsim
