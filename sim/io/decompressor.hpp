#pragma once

#include <memory>
#include <span>
#include <string_view>

namespace ttlsim {

/// Unpacks one archive format. Archives that were joined end to end give their contents joined.
class Decompressor {
public:
    struct Step {
        std::size_t read = 0;
        std::size_t written = 0;
        bool whole = false;  ///< the input may end here
    };

    Decompressor() = default;
    Decompressor(const Decompressor&) = delete;
    Decompressor& operator=(const Decompressor&) = delete;
    virtual ~Decompressor() = default;

    /// An empty `input` says that the file has ended. Throws InputError for damaged data.
    virtual Step step(std::string_view input, std::span<char> output) = 0;
};

/// For a file that begins with `start`; null if that is no archive. Throws InputError for an archive of another kind.
std::unique_ptr<Decompressor> decompressor_for(std::string_view start);

}  // namespace ttlsim
