#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "command/table.hpp"

namespace ttlsim {

/// The longest key or value that a server accepts by default.
inline constexpr Bytes longest_trace_string = Bytes{512} << 20U;

/// A first line this far before the second has lost the front of its time, as `tail -c` leaves it.
inline constexpr std::chrono::years longest_trace{10};

/// What one line says. Its views last until the next line is read.
struct TraceLine {
    Duration time{};  ///< on the trace's clock
    std::vector<Action> actions;
    std::uint32_t repeats = 1;
    DbIndex db = 0;
    std::string_view unmodelled;  ///< the name of a command that has no counterpart in the model

    // Only MONITOR has these.
    std::vector<Detail> details;  ///< one for each action
    const Command* command = nullptr;
    Words words;
    std::string_view client;  ///< an address, or "lua"
};

/// One way of writing a trace.
class TraceFormat {
public:
    virtual ~TraceFormat() = default;

    [[nodiscard]] virtual bool has_times() const { return true; }
    /// The headings that name no field, in quotes.
    [[nodiscard]] virtual std::vector<std::string> unknown_columns() const { return {}; }

    /// Fills `line`, which comes empty, or returns false if `text` holds no request. Throws InputError with the cause.
    virtual bool parse(std::string_view text, TraceLine& line) = 0;
};

// Each of these gives null unless a trace in its format can begin with `first_line`, which is then parsed like any
// other.

/// Twitter's seven columns, or any columns under a header, as Meta has. Rows without a time follow at `rate` a second.
std::unique_ptr<TraceFormat> detect_csv(std::string_view first_line, std::optional<double> rate);

/// The output of MONITOR. With `keeps_words`, each command has its Spelling.
std::unique_ptr<TraceFormat> detect_monitor(std::string_view first_line, bool keeps_words = false);

/// None unless `text` is a whole line of MONITOR output.
std::optional<Duration> monitor_time(std::string_view text);

/// A whole or decimal number of units, exactly. The unit divides a second. Throws InputError.
Duration parse_timestamp(std::string_view text, Duration unit = std::chrono::seconds{1});

}  // namespace ttlsim
