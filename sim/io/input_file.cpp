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
    virtual ~Stream() = default;

    /// Gives at least one byte, unless the stream has ended.
    virtual std::size_t read_some(std::span<char> buffer) = 0;
};

namespace {

/// The bytes on disk, with a window on those that come next.
class PlainStream final : public InputFile::Stream {
public:
    explicit PlainStream(const std::filesystem::path& path)
        : owned_(path == "-" ? nullptr : std::fopen(path.c_str(), "rb")), file_(path == "-" ? stdin : owned_.get()) {
        if (file_ == nullptr) throw InputError("cannot be opened: " + std::generic_category().message(errno));
    }

    std::size_t read_some(std::span<char> buffer) override {
        if (window_.empty()) return read_file(buffer);
        const std::size_t count = window_.copy(buffer.data(), buffer.size());
        consume(count);
        return count;
    }

    /// Holds a whole archive header, and is empty only at the end of the file.
    std::string_view window() {
        if (window_.size() < storage_.size() / 8) {
            std::ranges::copy(window_, storage_.begin());
            window_ = {storage_.data(), window_.size() + read_file(std::span(storage_).subspan(window_.size()))};
        }
        return window_;
    }

    void consume(std::size_t count) { window_.remove_prefix(count); }

private:
    struct Close {
        void operator()(std::FILE* file) const { std::fclose(file); }
    };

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
};

class PackedStream final : public InputFile::Stream {
public:
    PackedStream(std::unique_ptr<PlainStream> file, std::unique_ptr<Decompressor> decompressor)
        : file_(std::move(file)), decompressor_(std::move(decompressor)) {}

    std::size_t read_some(std::span<char> buffer) override {
        for (;;) {
            const std::string_view input = file_->window();
            if (input.empty() && whole_) return 0;
            const Decompressor::Step step = decompressor_->step(input, buffer);
            file_->consume(step.read);
            whole_ = step.whole;
            if (step.written > 0) return step.written;
            if (input.empty() && !whole_) throw InputError("the archive is cut off");
        }
    }

private:
    std::unique_ptr<PlainStream> file_;
    std::unique_ptr<Decompressor> decompressor_;
    bool whole_ = false;
};

std::unique_ptr<InputFile::Stream> open_stream(const std::filesystem::path& path) {
    auto file = std::make_unique<PlainStream>(path);
    std::unique_ptr<Decompressor> decompressor = decompressor_for(file->window());
    if (!decompressor) return file;
    return std::make_unique<PackedStream>(std::move(file), std::move(decompressor));
}

}  // namespace

InputFile::InputFile(const std::filesystem::path& path) : name_(path == "-" ? "standard input" : path.string()) {
    claim_for_reading(path);
    try {
        stream_ = open_stream(path);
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
