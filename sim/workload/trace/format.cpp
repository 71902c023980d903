#include "workload/trace/format.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/error.hpp"
#include "core/text.hpp"

namespace ttlsim {

Duration parse_timestamp(std::string_view text, Duration unit) {
    constexpr Duration latest = std::chrono::seconds{9'000'000'000};
    constexpr std::size_t nanosecond_digits = 9;

    const std::string_view whole = text.substr(0, text.find('.'));
    const std::string_view decimals = text.substr(std::min(whole.size() + 1, text.size()), nanosecond_digits);
    const std::optional<std::uint64_t> units = to_number<std::uint64_t>(whole);
    std::optional<std::uint32_t> fraction = decimals.empty() ? 0 : to_number<std::uint32_t>(decimals);
    if (!units || !fraction) throw InputError(fmt::format("the time should be in seconds, not {}", excerpt(text)));
    if (*units > static_cast<std::uint64_t>(latest / unit)) {
        throw InputError(
            fmt::format("the time {} is too large for seconds; if it is in milliseconds, head its column "
                        "time_ms",
                        excerpt(text)));
    }
    for (std::size_t digit = decimals.size(); digit < nanosecond_digits; ++digit) *fraction *= 10;
    return static_cast<std::int64_t>(*units) * unit + Duration{*fraction} / (std::chrono::seconds{1} / unit);
}

}  // namespace ttlsim
