#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "import/info.hpp"

namespace ttlsim {

/// Azure's, in megabytes. They lower the limit at which it evicts.
inline constexpr auto reserve_directives =
    std::to_array<std::string_view>({"maxmemory-reserved", "maxfragmentationmemory-reserved"});

struct Directive {
    std::string name;  ///< in lower case
    std::string value;
    std::string place;  ///< "redis.conf:12"
};

/// What bears on expiry in a server's configuration. Nothing else is kept, or quoted in a message: it may be a
/// password.
struct Conf {
    std::vector<Directive> directives;  ///< in order; the last of a name wins
    std::optional<Family> family;       ///< if the file's name or title shows it
    std::optional<Release> release;     ///< if it names a container's image
};

/// Takes redis.conf, the output of CONFIG GET, or a file with the server's command line. An `include` stays among the
/// directives. Throws InputError.
Conf parse_conf(std::string_view text, std::string_view source);

/// Reads the files in order, each with those that it includes. Throws InputError.
Conf read_conf(const std::vector<std::string>& files);

}  // namespace ttlsim
