#include "cli/terminal.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <utility>

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "core/text.hpp"
#include "core/time.hpp"
#include "core/units.hpp"

namespace ttlsim {
namespace {

constexpr std::string_view wipe_line = "\r\x1b[K";

std::string_view environment(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

bool is_terminal(int descriptor) {
    return ::isatty(descriptor) == 1 && environment("TERM") != "dumb";
}

Style style_of(int descriptor) {
    Style style{.colour = is_terminal(descriptor) && environment("NO_COLOR").empty()};
    winsize size{};
    if (::ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
        style.width = std::clamp<std::size_t>(size.ws_col, 40, 100);
    }
    return style;
}

void print_message(Style::Ink ink, std::string_view message) {
    write_stderr(fmt::format("{} {}\n", style_of(STDERR_FILENO).paint(ink, "ttlsim:"), printable(message)));
}

}  // namespace

Style stdout_style() {
    return style_of(STDOUT_FILENO);
}

void write_stderr(std::string_view text) {
    std::fwrite(text.data(), 1, text.size(), stderr);
}

void print_error(std::string_view message) {
    print_message(Style::red, message);
}

void print_note(std::string_view message) {
    print_message(Style::dim, message);
}

namespace {

struct ProgressBar {
    using Clock = std::chrono::steady_clock;

    std::string label;
    bool on_terminal = is_terminal(STDERR_FILENO);
    Clock::time_point started = Clock::now();
    std::optional<Clock::time_point> drawn;

    ~ProgressBar() {
        if (drawn && on_terminal) write_stderr(wipe_line);
    }

    void draw(double share_done) {
        const Clock::time_point now = Clock::now();
        if (on_terminal ? now < (drawn ? *drawn + Millis{100} : started + Millis{500})
                        : drawn || now < started + long_wait)
            return;
        drawn = now;

        constexpr int cells = 20;
        const double share = std::clamp(share_done, 0.0, 1.0);
        std::string bar;
        for (int cell = 0; cell < cells; ++cell) bar += cell + 1 <= share * cells ? "█" : "░";
        std::string time_left;
        // Before this, the guess can be out by hours.
        if (share >= 0.01) {
            const double seconds = std::ceil(to_seconds(now - started) * (1 - share) / share);
            time_left = fmt::format(
                ", about {} left", seconds < 100 ? fmt::format("{:.0f} s", seconds) : humanize(seconds, Unit::seconds));
        }
        if (!on_terminal) return print_note(fmt::format("still {}{}", label, time_left));
        write_stderr(
            fmt::format("{}{} {} {:.0f}%{}", wipe_line, printable(label), bar, std::floor(share * 100), time_left));
    }
};

}  // namespace

std::function<void(double)> progress_bar(std::string label) {
    const auto bar = std::make_shared<ProgressBar>();
    bar->label = std::move(label);
    return std::bind_front(&ProgressBar::draw, bar);
}

}  // namespace ttlsim
