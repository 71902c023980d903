#include "io/input_file.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <system_error>
#include <vector>

#include <boost/locale/encoding_utf.hpp>
#include <fmt/core.h>
#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include "core/error.hpp"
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

class GzipStream final : public InputFile::Stream {
public:
    explicit GzipStream(std::unique_ptr<PlainStream> file) : file_(std::move(file)) { start_member(); }

    std::size_t read_some(std::span<char> buffer) override {
        for (;;) {
            const std::string_view input = file_->window();
            if (state_.block_state == ISAL_BLOCK_FINISH) {
                if (input.empty()) return 0;
                start_member();
            }
            const auto room = static_cast<std::uint32_t>(std::min<std::size_t>(buffer.size(), UINT32_MAX));
            state_.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(input.data()));
            state_.avail_in = static_cast<std::uint32_t>(input.size());
            state_.next_out = reinterpret_cast<std::uint8_t*>(buffer.data());
            state_.avail_out = room;
            if (isal_inflate(&state_) != ISAL_DECOMP_OK) throw InputError("the gzip data is damaged");
            file_->consume(input.size() - state_.avail_in);
            if (state_.avail_out < room) return room - state_.avail_out;
            if (input.empty() && state_.block_state != ISAL_BLOCK_FINISH) throw InputError("the gzip data is cut off");
        }
    }

private:
    void start_member() {
        isal_inflate_init(&state_);
        state_.crc_flag = ISAL_GZIP;
    }

    std::unique_ptr<PlainStream> file_;
    inflate_state state_{};
};

class ZstdStream final : public InputFile::Stream {
public:
    explicit ZstdStream(std::unique_ptr<PlainStream> file) : file_(std::move(file)) {
        if (!context_) throw std::bad_alloc();
    }

    std::size_t read_some(std::span<char> buffer) override {
        for (;;) {
            const std::string_view input = file_->window();
            if (input.empty() && between_frames_) return 0;
            ZSTD_inBuffer in{input.data(), input.size(), 0};
            ZSTD_outBuffer out{buffer.data(), buffer.size(), 0};
            const std::size_t status = ZSTD_decompressStream(context_.get(), &out, &in);
            if (ZSTD_isError(status) != 0) {
                throw InputError(fmt::format("the zstd data cannot be read: {}", ZSTD_getErrorName(status)));
            }
            file_->consume(in.pos);
            between_frames_ = status == 0;
            if (out.pos > 0) return out.pos;
            if (input.empty() && !between_frames_) throw InputError("the zstd data is cut off");
        }
    }

private:
    std::unique_ptr<PlainStream> file_;
    std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
    bool between_frames_ = false;
};

std::unique_ptr<InputFile::Stream> open_stream(const std::filesystem::path& path) {
    auto file = std::make_unique<PlainStream>(path);
    const std::string_view start = file->window();
    if (start.starts_with("\x1f\x8b")) return std::make_unique<GzipStream>(std::move(file));
    // pzstd opens its files with a skippable frame.
    if (start.starts_with("\x28\xb5\x2f\xfd") || start.starts_with("\x50\x2a\x4d\x18")) {
        return std::make_unique<ZstdStream>(std::move(file));
    }
    return file;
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
