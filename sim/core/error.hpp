#pragma once

#include <stdexcept>
#include <string>

namespace ttlsim {

/// The user's mistake: bad input or usage, or a request past a stated limit. The message names place and cause.
/// Any other std::runtime_error is trouble outside the input, such as I/O or a real server.
class InputError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Does `work`, and puts `place` before the message of an InputError.
template <typename Work>
decltype(auto) at_place(const std::string& place, const Work& work) {
    try {
        return work();
    } catch (const InputError& error) {
        throw InputError(place + ": " + error.what());
    }
}

[[noreturn]] void broken_invariant(const char* what);

/// Catches our own mistakes, in every build type.
inline void invariant(bool holds, const char* what) {
    if (!holds) [[unlikely]] {
        broken_invariant(what);
    }
}

}  // namespace ttlsim
