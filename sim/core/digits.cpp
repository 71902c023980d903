#include "core/digits.hpp"

#include <cmath>

#include <fast_float/fast_float.h>

namespace ttlsim {

std::from_chars_result read_number(std::string_view text, double& number) {
    const auto [end, error] = fast_float::from_chars(text.data(), text.data() + text.size(), number);
    // Older releases of the library turn a number that is too large into infinity.
    const bool overflows = error == std::errc{} && std::isinf(number) &&
                           text.find_first_of("iI") >= static_cast<std::size_t>(end - text.data());
    return {end, overflows ? std::errc::result_out_of_range : error};
}

}  // namespace ttlsim
