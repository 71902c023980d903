#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/word_splitter.hpp"
#include "shell/answers.hpp"

namespace ttlsim {

struct ShellSetup {
    Settings settings;
    Machine machine = bundled_machines().front();
    std::uint64_t seed = 1;
    /// Unix time at the start. It is fixed, so that a script gives the same replies every time.
    Millis start = std::chrono::sys_days{std::chrono::January / 1 / 2026}.time_since_epoch();
    Duration longest_sleep = std::chrono::days{30};
};

/// redis-cli on the virtual clock.
class Shell {
public:
    explicit Shell(const ShellSetup& setup);

    /// Runs one line. A blank line, a comment and QUIT have no response.
    std::optional<Response> execute(std::string_view line);

    [[nodiscard]] bool has_quit() const { return has_quit_; }
    [[nodiscard]] std::string prompt() const;

private:
    /// The commands since MULTI.
    struct Transaction {
        std::vector<std::string> lines;
        bool is_doomed = false;
        bool can_be_refused = false;
    };

    Response run(const Command& command, Call& call);
    Response queue(const Command& command, Call& call, std::string_view line);
    Response steer_transaction(std::string_view name);
    Response sleep(const Call& call);

    NamedServer server_;
    Duration longest_sleep_;
    WordSplitter splitter_;
    std::optional<Transaction> transaction_;
    bool has_quit_ = false;
};

}  // namespace ttlsim
