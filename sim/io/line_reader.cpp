#include "io/line_reader.hpp"

#include <fmt/format.h>

#include "core/error.hpp"

namespace ttlsim {

LineReader::LineReader(const std::filesystem::path& path) : file_(path), buffer_(std::size_t{1} << 17U) {
    unread_ = {buffer_.data(), file_.read(buffer_)};
    if (unread_.starts_with("\xff\xfe") || unread_.starts_with("\xfe\xff")) {
        throw InputError(fmt::format("{}: is UTF-16 text; save it as UTF-8", name()));
    }
    if (unread_.starts_with("\xef\xbb\xbf")) unread_.remove_prefix(3);
    if (unread_.substr(0, unread_.find('\n')).find('\0') != std::string_view::npos) {
        throw InputError(fmt::format("{}: is not text", name()));
    }
    if (unread_.find('\n') == std::string_view::npos && unread_.find('\r') < unread_.size() - 1) {
        throw InputError(fmt::format("{}: its lines end in CR alone; save it with LF or CRLF", name()));
    }
}

bool LineReader::read_on() {
    std::size_t filled = unread_.size();
    std::memmove(buffer_.data(), unread_.data(), filled);
    for (;;) {
        if (filled == buffer_.size()) {
            if (filled >= longest_line) {
                ++line_number_;
                fail(fmt::format("the line is longer than {} MiB", longest_line >> 20U));
            }
            buffer_.resize(filled * 2);
        }
        const std::size_t count = file_.read(std::span(buffer_).subspan(filled));
        if (count == 0) {
            if (filled == 0) return false;
            buffer_[filled++] = '\n';
            supplied_line_end_ = true;
        }
        unread_ = {buffer_.data(), filled + count};
        if (count == 0 || unread_.find('\n', filled) != std::string_view::npos) return true;
        filled += count;
    }
}

void LineReader::fail(std::string_view cause) const {
    throw InputError(fmt::format("{}:{}: {}{}", name(), line_number_, cause,
                                 supplied_line_end_ ? "; the file seems to be cut off" : ""));
}

}  // namespace ttlsim
