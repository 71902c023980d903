#pragma once

#include <csignal>

namespace ttlsim {

/// Holds back Ctrl-C, SIGTERM and the like while there is something to clean up. A signal that came meanwhile takes
/// its usual course when the holder goes, so the process still dies of it. Threads must start and end within its life.
class HeldSignals {
public:
    HeldSignals();
    ~HeldSignals();
    HeldSignals(const HeldSignals&) = delete;
    HeldSignals& operator=(const HeldSignals&) = delete;

    /// Throws Interrupted if a signal is waiting, to unwind the stack. Every loop that waits calls it.
    static void check();

private:
    sigset_t old_mask_{};
    struct sigaction old_broken_pipe_ {};
};

}  // namespace ttlsim
