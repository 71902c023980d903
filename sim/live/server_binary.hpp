#pragma once

#include <filesystem>

#include "import/info.hpp"
#include "server/config/settings.hpp"

namespace ttlsim {

/// A redis-server or valkey-server, and what it says of itself.
struct ServerBinary {
    std::filesystem::path path;
    Release release;
    Allocator allocator = Allocator::jemalloc;

    /// Starts it for a moment. Throws std::runtime_error if it is no server.
    static ServerBinary inspect(const std::filesystem::path& path);

    /// The model's settings for it, as it runs without a configuration.
    [[nodiscard]] Settings defaults() const;
    /// As the setting `allocator` spells it.
    [[nodiscard]] std::string allocator_name() const;
};

}  // namespace ttlsim
