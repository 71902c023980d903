#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "command/atom.hpp"
#include "core/units.hpp"

namespace ttlsim {

/// Reads the placeholders in the words of one round of a `send`. Throws InputError for a malformed one.
class Placeholders {
public:
    /// `{key}` has `key_bytes` bytes, and as many more as its index has digits if `is_numbered`.
    Placeholders(std::string_view group, Bytes key_bytes, bool is_numbered);

    /// None for a word without a placeholder. A word is one draw, however often it is asked about.
    std::optional<Atom> atom(std::string_view word);

    /// Whether the word holds a placeholder other than {key}.
    static bool varies(std::string_view word);

private:
    Atom read(std::string_view placeholder);

    Atom key_;
    std::uint8_t draws_ = 0;
    std::optional<Atom> last_drawn_;
    std::vector<std::pair<const char*, Atom>> known_;
};

}  // namespace ttlsim
