#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "io/input_file.hpp"

namespace ttlsim {

/// Streams the lines of a plain, gzip, zstd or xz text file.
class LineReader {
public:
    /// A MONITOR line holds a whole value, at up to four characters a byte.
    static constexpr std::size_t longest_line = std::size_t{256} << 20U;

    explicit LineReader(const std::filesystem::path& path);

    /// The next line, without its end or a byte-order mark, valid until the next call. False at the end of the file.
    bool next(std::string_view& line) {
        std::size_t length = unread_.find('\n');
        if (length == std::string_view::npos) [[unlikely]] {
            if (!read_on()) return false;
            length = unread_.find('\n');
        }
        line = {unread_.data(), length};
        unread_.remove_prefix(length + 1);
        while (line.ends_with('\r')) line.remove_suffix(1);
        ++line_number_;
        return true;
    }

    /// Throws InputError, naming the file and the line that next() gave last.
    [[noreturn]] void fail(std::string_view cause) const;

    [[nodiscard]] const std::string& name() const { return file_.name(); }

private:
    /// Reads until a whole line is unread. False if nothing is left.
    bool read_on();

    InputFile file_;
    std::vector<char> buffer_;
    std::string_view unread_;
    std::uint64_t line_number_ = 0;
    bool supplied_line_end_ = false;
};

}  // namespace ttlsim
