#include "io/input_file.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <functional>
#include <new>
#include <system_error>
#include <vector>

#include <boost/locale/encoding_utf.hpp>
#include <fmt/format.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include "core/error.hpp"
#include "io/file_claims.hpp"

namespace ttlsim {

struct Unpacked {
    std::size_t read = 0;
    std::size_t written = 0;
    bool whole = false;  ///< the input may end here
};

/// Unpacks one archive format. Archives that were joined end to end give their contents joined. An empty `input` says
/// that the file has ended. Throws InputError for damaged data.
using Decompressor = std::function<Unpacked(std::string_view input, std::span<char> output)>;

namespace {

template <typename Stream, typename End>
std::shared_ptr<Stream> owned_stream(End end) {
    return {new Stream{}, [end](Stream* stream) {
                end(stream);
                delete stream;
            }};
}

Decompressor gzip() {
    constexpr int with_gzip_header = 16;
    const auto stream = owned_stream<z_stream>(inflateEnd);
    if (inflateInit2(stream.get(), with_gzip_header + MAX_WBITS) != Z_OK) throw std::bad_alloc();
    return [stream](std::string_view input, std::span<char> output) -> Unpacked {
        const auto room = static_cast<uInt>(std::min<std::size_t>(output.size(), UINT32_MAX));
        stream->next_in = reinterpret_cast<const Bytef*>(input.data());
        stream->avail_in = static_cast<uInt>(input.size());
        stream->next_out = reinterpret_cast<Bytef*>(output.data());
        stream->avail_out = room;
        const int status = inflate(stream.get(), Z_NO_FLUSH);
        if (status < 0 && status != Z_BUF_ERROR) throw InputError("the gzip data is damaged");
        if (status == Z_STREAM_END) inflateReset(stream.get());
        return {input.size() - stream->avail_in, room - stream->avail_out, status == Z_STREAM_END};
    };
}

Decompressor zstd() {
    const std::shared_ptr<ZSTD_DCtx> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
    if (!context) throw std::bad_alloc();
    return [context](std::string_view input, std::span<char> output) -> Unpacked {
        ZSTD_inBuffer in{input.data(), input.size(), 0};
        ZSTD_outBuffer out{output.data(), output.size(), 0};
        const std::size_t status = ZSTD_decompressStream(context.get(), &out, &in);
        if (ZSTD_isError(status) != 0) {
            throw InputError(fmt::format("the zstd data cannot be read: {}", ZSTD_getErrorName(status)));
        }
        return {in.pos, out.pos, status == 0};
    };
}

Decompressor xz() {
    const auto stream = owned_stream<lzma_stream>(lzma_end);
    if (lzma_stream_decoder(stream.get(), UINT64_MAX, LZMA_CONCATENATED) != LZMA_OK) throw std::bad_alloc();
    return [stream](std::string_view input, std::span<char> output) -> Unpacked {
        stream->next_in = reinterpret_cast<const std::uint8_t*>(input.data());
        stream->avail_in = input.size();
        stream->next_out = reinterpret_cast<std::uint8_t*>(output.data());
        stream->avail_out = output.size();
        const lzma_ret status = lzma_code(stream.get(), input.empty() ? LZMA_FINISH : LZMA_RUN);
        if (status != LZMA_OK && status != LZMA_STREAM_END && status != LZMA_BUF_ERROR) {
            throw InputError("the xz data is damaged");
        }
        return {input.size() - stream->avail_in, output.size() - stream->avail_out, status == LZMA_STREAM_END};
    };
}

struct Archive {
    std::string_view name;
    std::string_view magic;
    Decompressor (*make)() = nullptr;
};

constexpr auto archives = std::to_array<Archive>({
    {"gzip", "\x1f\x8b", gzip},
    {"zstd", "\x28\xb5\x2f\xfd", zstd},
    {"zstd", "\x50\x2a\x4d\x18", zstd},  // pzstd opens its files with a skippable frame
    {"xz", "\xfd\x37\x7a\x58\x5a", xz},
    {"bzip2", "BZh"},
    {"lz4", "\x04\x22\x4d\x18"},
    {"zip", "PK\x03\x04"},
    {"7z", "7z\xbc\xaf"},
});

/// For a file that begins with `start`; null if that is no archive. Throws InputError for an archive of another kind.
Decompressor decompressor_for(std::string_view start) {
    for (const Archive& archive : archives) {
        if (!start.starts_with(archive.magic)) continue;
        if (archive.make != nullptr) return archive.make();
        throw InputError(fmt::format("is a {} archive; unpack it, or use gzip, zstd or xz", archive.name));
    }
    return nullptr;
}

}  // namespace

/// Throws InputError with the cause; InputFile adds the name.
class InputFile::Stream {
public:
    explicit Stream(const std::filesystem::path& path)
        : owned_(path == "-" ? nullptr : std::fopen(path.c_str(), "rb"), std::fclose),
          file_(path == "-" ? stdin : owned_.get()) {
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
    std::size_t unpack_some(std::span<char> buffer) {
        for (;;) {
            const std::string_view input = window();
            if (input.empty() && whole_) return 0;
            const Unpacked step = decompressor_(input, buffer);
            window_.remove_prefix(step.read);
            whole_ = step.whole;
            if (step.written > 0) return step.written;
            if (input.empty() && !whole_) throw InputError("the archive is cut off");
        }
    }

    /// The bytes on disk that come next. Empty only at the end of the file.
    std::string_view window() {
        if (window_.empty()) window_ = {storage_.data(), read_file(storage_)};
        return window_;
    }

    std::size_t read_file(std::span<char> buffer) {
        const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), file_);
        if (std::ferror(file_) == 0) return count;
        if (errno == EISDIR) throw InputError("is a folder, not a file");
        throw std::system_error(errno, std::generic_category(), "cannot read the input");
    }

    std::unique_ptr<std::FILE, int (*)(std::FILE*)> owned_;
    std::FILE* file_;
    std::vector<char> storage_ = std::vector<char>(std::size_t{1} << 17U);
    std::string_view window_;
    Decompressor decompressor_;  ///< null for a plain file
    bool whole_ = false;         ///< the archive may end here
};

InputFile::InputFile(const std::filesystem::path& path) : name_(path == "-" ? "standard input" : path.string()) {
    claim_for_reading(path);
    stream_ = at_place(name_, [&] { return std::make_unique<Stream>(path); });
}

InputFile::~InputFile() = default;

std::size_t InputFile::read(std::span<char> buffer) {
    std::size_t filled = 0;
    while (filled < buffer.size()) {
        const std::size_t count = at_place(name_, [&] { return stream_->read_some(buffer.subspan(filled)); });
        if (count == 0) break;
        filled += count;
    }
    return filled;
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
