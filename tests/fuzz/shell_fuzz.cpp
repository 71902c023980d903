#include <cstdint>
#include <string_view>

#include "core/error.hpp"
#include "core/text.hpp"
#include "shell/shell.hpp"

// The first byte picks the version, and the rest is a script. No line may throw or crash.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace ttlsim;
    if (size == 0) return 0;
    // Long sleeps would only spend the fuzzer's time on ticks.
    Shell shell(
        {.settings = Settings(versions()[data[0] % versions().size()]), .longest_sleep = std::chrono::seconds{10}});
    for (const std::string_view line : split_lines({reinterpret_cast<const char*>(data) + 1, size - 1})) {
        const std::optional<Response> response = shell.execute(line);
        invariant(!response || render(*response).find('\x1b') == std::string::npos, "no escape reaches the terminal");
    }
    return 0;
}
