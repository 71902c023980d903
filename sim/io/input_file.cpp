#include "io/input_file.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <system_error>
#include <vector>

#include <boost/locale/encoding_utf.hpp>
#include <fmt/format.h>

#include "core/error.hpp"
#include "io/decompressor.hpp"
#include "io/file_claims.hpp"

namespace ttlsim {

/// Throws InputError with the cause; InputFile adds the name.
class InputFile::Stream {
public:
    explicit Stream(const std::filesystem::path& path)
        : owned_(path == "-" ? nullptr : std::fopen(path.c_str(), "rb")), file_(path == "-" ? stdin : owned_.get()) {
        if (file_ == nullptr) throw InputError("cannot be opened: " + std::generic_category().message(errno));
        decompressor_ = decompressor_for(window());
    }

    /// Gives at least one byte, unless the stream has ended.
    std::size_t read_some(std::span<char> buffer) {
        if (decompressor_) return unpack_some(buffer);
        if (window_.empty()) return read_file(buffer);
        const std::size_t count = window_.copy(buffer.data(), buffer.size());
        window_.remove_prefix(count);
        return count;
    }

private:
    struct Close {
        void operator()(std::FILE* file) const { std::fclose(file); }
    };

    std::size_t unpack_some(std::span<char> buffer) {
        for (;;) {
            const std::string_view input = window();
            if (input.empty() && whole_) return 0;
            const Decompressor::Step step = decompressor_->step(input, buffer);
            window_.remove_prefix(step.read);
            whole_ = step.whole;
            if (step.written > 0) return step.written;
            if (input.empty() && !whole_) throw InputError("the archive is cut off");
        }
    }

    /// The bytes on disk that come next. Holds a whole archive header, and is empty only at the end of the file.
    std::string_view window() {
        if (window_.size() < storage_.size() / 8) {
            std::ranges::copy(window_, storage_.begin());
            window_ = {storage_.data(), window_.size() + read_file(std::span(storage_).subspan(window_.size()))};
        }
        return window_;
    }

    std::size_t read_file(std::span<char> buffer) {
        const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), file_);
        if (std::ferror(file_) == 0) return count;
        if (errno == EISDIR) throw InputError("is a folder, not a file");
        throw std::system_error(errno, std::generic_category(), "cannot read the input");
    }

    std::unique_ptr<std::FILE, Close> owned_;
    std::FILE* file_;
    std::vector<char> storage_ = std::vector<char>(std::size_t{1} << 17U);
    std::string_view window_;
    std::unique_ptr<Decompressor> decompressor_;  ///< null for a plain file
    bool whole_ = false;                          ///< the archive may end here
};

InputFile::InputFile(const std::filesystem::path& path) : name_(path == "-" ? "standard input" : path.string()) {
    claim_for_reading(path);
    try {
        stream_ = std::make_unique<Stream>(path);
    } catch (const InputError& error) {
        throw InputError(fmt::format("{}: {}", name_, error.what()));
    }
}

InputFile::~InputFile() = default;

std::size_t InputFile::read(std::span<char> buffer) {
    try {
        std::size_t filled = 0;
        while (filled < buffer.size()) {
            const std::size_t count = stream_->read_some(buffer.subspan(filled));
            if (count == 0) break;
            filled += count;
        }
        return filled;
    } catch (const InputError& error) {
        throw InputError(fmt::format("{}: {}", name_, error.what()));
    }
}

std::string read_text_file(const std::filesystem::path& path, std::size_t limit_mib) {
    InputFile file(path);
    std::string text;
    std::vector<char> block(std::size_t{1} << 16U);
    while (const std::size_t count = file.read(block)) {
        text.append(block.data(), count);
        if (text.size() > limit_mib << 20U) {
            throw InputError(fmt::format("{}: is over {} MiB, too large for this input", file.name(), limit_mib));
        }
    }
    // What PowerShell's ">" writes.
    if (text.starts_with("\xff\xfe")) {
        std::u16string wide(text.size() / 2, u'\0');
        std::memcpy(wide.data(), text.data(), wide.size() * 2);
        text = boost::locale::conv::utf_to_utf<char>(wide);
    }
    if (text.find('\0') != std::string::npos) throw InputError(fmt::format("{}: is not UTF-8 text", file.name()));
    return text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text;
}

}  // namespace ttlsim
