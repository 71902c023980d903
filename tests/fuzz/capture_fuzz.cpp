#include "fuzz_input.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace ttlsim;
    fuzz::check_import([&] {
        Sources sources{.capture = Capture()};
        sources.capture->read(fuzz::as_file(data, size));
        return sources;
    });
    return 0;
}
