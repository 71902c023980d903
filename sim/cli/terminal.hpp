#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>

#include "report/style.hpp"

// For standard output, use write_stdout() of io/output_file.hpp.
namespace ttlsim {

/// Colour only on a terminal, and unless NO_COLOR is set.
Style stdout_style();

/// A failure to write is passed over: there is nowhere left to report it.
void write_stderr(std::string_view text);

// These escape the message, and write it to standard error after "ttlsim: ".
void print_error(std::string_view message);
void print_note(std::string_view message);

/// Work that takes longer than this says so.
inline constexpr std::chrono::seconds long_wait{10};

/// A bar with the time left, on standard error. It shows once the work has taken a moment, and is wiped when its last
/// copy goes. Without a terminal it is one line, after a long wait. For one thread.
std::function<void(double share_done)> progress_bar(std::string label);

}  // namespace ttlsim
