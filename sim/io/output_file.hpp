#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace ttlsim {

/// A place for output, checked before the work starts and written whole or not at all.
class OutputFile {
public:
    /// "-" is standard output. Changes nothing on disk. Throws InputError if the path cannot be written, or
    /// is that of an input.
    explicit OutputFile(std::string name);

    /// Replaces a file in one step, through any symbolic link; a device or a pipe is written in place.
    /// Throws std::system_error, and leaves an old file as it was.
    void write(std::string_view content) const;

    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] bool is_stdout() const { return name_ == "-" || name_ == "/dev/stdout"; }
    /// In lower case, with its dot: ".csv". Empty if the name has none.
    [[nodiscard]] std::string extension() const;
    /// Whether write() would replace the file at `path`.
    [[nodiscard]] bool replaces(const std::filesystem::path& path) const;

private:
    std::string name_;
    std::shared_ptr<const std::filesystem::path> target_;  ///< with links followed; null for what is written in place
};

/// Unbuffered. Throws std::system_error if the disk is full or the pipe closed.
void write_stdout(std::string_view content);

}  // namespace ttlsim
