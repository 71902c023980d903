#include "live/held_signals.hpp"

#include <array>

#include "run/side_by_side.hpp"

namespace ttlsim {
namespace {

constexpr std::array ending_signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT};

}  // namespace

HeldSignals::HeldSignals() {
    sigset_t held;
    sigemptyset(&held);
    for (const int signal : ending_signals) {
        // A blocked signal waits even if it is ignored, as SIGHUP is under nohup.
        struct sigaction action {};
        sigaction(signal, nullptr, &action);
        if (action.sa_handler != SIG_IGN) sigaddset(&held, signal);
    }
    sigprocmask(SIG_BLOCK, &held, &old_mask_);

    // A write to a server that has died must fail, and not end this process.
    struct sigaction ignore {};
    ignore.sa_handler = SIG_IGN;
    sigaction(SIGPIPE, &ignore, &old_broken_pipe_);
}

HeldSignals::~HeldSignals() {
    sigaction(SIGPIPE, &old_broken_pipe_, nullptr);
    sigprocmask(SIG_SETMASK, &old_mask_, nullptr);
}

void HeldSignals::check() {
    sigset_t waiting;
    sigpending(&waiting);
    for (const int signal : ending_signals) {
        if (sigismember(&waiting, signal) == 1) throw Interrupted("interrupted");
    }
}

}  // namespace ttlsim
