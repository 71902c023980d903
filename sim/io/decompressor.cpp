#include "io/decompressor.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <new>

#include <fmt/format.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include "core/error.hpp"

namespace ttlsim {
namespace {

class Gzip final : public Decompressor {
public:
    Gzip() {
        constexpr int with_gzip_header = 16;
        if (inflateInit2(&stream_, with_gzip_header + MAX_WBITS) != Z_OK) throw std::bad_alloc();
    }
    ~Gzip() override { inflateEnd(&stream_); }

    Step step(std::string_view input, std::span<char> output) override {
        const auto room = static_cast<uInt>(std::min<std::size_t>(output.size(), UINT32_MAX));
        stream_.next_in = reinterpret_cast<const Bytef*>(input.data());
        stream_.avail_in = static_cast<uInt>(input.size());
        stream_.next_out = reinterpret_cast<Bytef*>(output.data());
        stream_.avail_out = room;
        const int status = inflate(&stream_, Z_NO_FLUSH);
        if (status < 0 && status != Z_BUF_ERROR) throw InputError("the gzip data is damaged");
        if (status == Z_STREAM_END) inflateReset(&stream_);
        return {input.size() - stream_.avail_in, room - stream_.avail_out, status == Z_STREAM_END};
    }

private:
    z_stream stream_{};
};

class Zstd final : public Decompressor {
public:
    Zstd() {
        if (context_ == nullptr) throw std::bad_alloc();
    }
    ~Zstd() override { ZSTD_freeDCtx(context_); }

    Step step(std::string_view input, std::span<char> output) override {
        ZSTD_inBuffer in{input.data(), input.size(), 0};
        ZSTD_outBuffer out{output.data(), output.size(), 0};
        const std::size_t status = ZSTD_decompressStream(context_, &out, &in);
        if (ZSTD_isError(status) != 0) {
            throw InputError(fmt::format("the zstd data cannot be read: {}", ZSTD_getErrorName(status)));
        }
        return {in.pos, out.pos, status == 0};
    }

private:
    ZSTD_DCtx* context_ = ZSTD_createDCtx();
};

class Xz final : public Decompressor {
public:
    Xz() {
        if (lzma_stream_decoder(&stream_, UINT64_MAX, LZMA_CONCATENATED) != LZMA_OK) throw std::bad_alloc();
    }
    ~Xz() override { lzma_end(&stream_); }

    Step step(std::string_view input, std::span<char> output) override {
        stream_.next_in = reinterpret_cast<const std::uint8_t*>(input.data());
        stream_.avail_in = input.size();
        stream_.next_out = reinterpret_cast<std::uint8_t*>(output.data());
        stream_.avail_out = output.size();
        const lzma_ret status = lzma_code(&stream_, input.empty() ? LZMA_FINISH : LZMA_RUN);
        if (status != LZMA_OK && status != LZMA_STREAM_END && status != LZMA_BUF_ERROR) {
            throw InputError("the xz data is damaged");
        }
        return {input.size() - stream_.avail_in, output.size() - stream_.avail_out, status == LZMA_STREAM_END};
    }

private:
    lzma_stream stream_{};
};

template <typename Format>
std::unique_ptr<Decompressor> make_decompressor() {
    return std::make_unique<Format>();
}

struct Archive {
    std::string_view name;
    std::string_view magic;
    std::unique_ptr<Decompressor> (*make)() = nullptr;
};

constexpr auto archives = std::to_array<Archive>({
    {"gzip", "\x1f\x8b", make_decompressor<Gzip>},
    {"zstd", "\x28\xb5\x2f\xfd", make_decompressor<Zstd>},
    {"zstd", "\x50\x2a\x4d\x18", make_decompressor<Zstd>},  // pzstd opens its files with a skippable frame
    {"xz", "\xfd\x37\x7a\x58\x5a", make_decompressor<Xz>},
    {"bzip2", "BZh"},
    {"lz4", "\x04\x22\x4d\x18"},
    {"zip", "PK\x03\x04"},
    {"7z", "7z\xbc\xaf"},
});

}  // namespace

std::unique_ptr<Decompressor> decompressor_for(std::string_view start) {
    for (const Archive& archive : archives) {
        if (!start.starts_with(archive.magic)) continue;
        if (archive.make != nullptr) return archive.make();
        throw InputError(fmt::format("is a {} archive; unpack it, or use gzip, zstd or xz", archive.name));
    }
    return nullptr;
}

}  // namespace ttlsim
