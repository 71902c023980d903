#include "command/atom.hpp"

#include <fmt/format.h>

#include "core/text.hpp"

namespace ttlsim {

Atom Atom::of(std::string_view word) {
    if (is_canonical_integer(word)) return of_integer(to_number<std::int64_t>(word).value_or(0));
    std::uint64_t head = 0;
    for (std::size_t at = 0; at < 3; ++at) {
        head = head << 8U | (at < word.size() ? static_cast<unsigned char>(word[at]) : 0U);
    }
    return {static_cast<std::int64_t>(head << 39U | hash_text(word, 0) >> 25U),
            static_cast<std::uint32_t>(word.size())};
}

Atom Atom::of_number(double value) {
    if (std::abs(value) < 0x1p62 && value == std::floor(value)) return of_integer(static_cast<std::int64_t>(value));
    return {.id = std::bit_cast<std::int64_t>(value),
            .length = static_cast<std::uint32_t>(fmt::format("{}", value).size()),
            .kind = Kind::real};
}

}  // namespace ttlsim
