#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>

namespace ttlsim {

/// The bytes of a plain, gzip, zstd or xz file, read once from front to back, so a pipe will do.
class InputFile {
public:
    /// "-" is standard input. Throws InputError if the file cannot be opened.
    explicit InputFile(const std::filesystem::path& path);
    ~InputFile();

    /// Fills `buffer`, or as much of it as there are bytes left. Throws InputError for a damaged or cut-off archive.
    std::size_t read(std::span<char> buffer);

    /// For messages.
    [[nodiscard]] const std::string& name() const { return name_; }

private:
    class Stream;

    std::string name_;
    std::unique_ptr<Stream> stream_;
};

/// A whole text file, as UTF-8 without a byte-order mark. Throws InputError.
std::string read_text_file(const std::filesystem::path& path, std::size_t limit_mib = 16);

}  // namespace ttlsim
