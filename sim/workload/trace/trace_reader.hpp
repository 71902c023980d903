#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "io/line_reader.hpp"
#include "workload/trace/request_maker.hpp"

namespace ttlsim {

/// What was irregular about a trace, from its start up to some point.
struct TraceTally {
    std::map<std::string, std::int64_t> unmodelled;  ///< lines, by command
    std::vector<std::string> unknown_columns;
    std::int64_t lines_before_start = 0;
    std::int64_t lines_out_of_order = 0;
};

/// A run of a trace's requests. Where one chunk ends depends on the requests alone.
struct TraceChunk {
    std::vector<Request> requests;  ///< as RequestMaker gives them; none at the end of the trace
    std::vector<Instant> due;       ///< for each request, in order
    std::vector<Shape> new_shapes;
    bool has_scans = false;

    // Only from MONITOR.
    std::deque<Detail> details;
    std::vector<std::pair<Position, std::string>> names;    ///< of the keys that it may make
    std::vector<std::pair<Detail*, std::string>> patterns;  ///< of SCAN

    TraceTally tally;
};

/// Reads a trace in any format, and gives each request its time in the run.
class TraceReader {
public:
    /// Reads up to the second request. Throws InputError.
    TraceReader(const ClientSpec& spec, GroupId group, std::uint64_t seed);

    /// Replaces `chunk` with the next one. Throws InputError.
    void read(TraceChunk& chunk);

private:
    void find_format(const ClientSpec& spec);
    bool parse(std::string_view text);
    bool read_line();
    void add_line(TraceChunk& chunk);
    static void add_detail(TraceChunk& chunk, const Action& action, Detail& given);
    /// Spreads the requests that have no time yet, which share a timestamp, evenly until `next` or for a second.
    void schedule(TraceChunk& chunk, Duration next);
    void cut_at_stop(TraceChunk& chunk);

    LineReader lines_;
    std::unique_ptr<TraceFormat> format_;
    RequestMaker maker_;
    Instant start_;
    Instant stop_;
    std::uint64_t allowance_;  ///< requests that the client may still send

    std::optional<TraceChunk> opening_;  ///< has the first line, until read() takes it
    TraceLine line_;
    bool has_line_ = false;  ///< line_ is read but not added
    Duration origin_{};      ///< the first timestamp
    Duration time_{};        ///< the latest timestamp
    Duration resolution_ = std::chrono::seconds{1};
    Instant last_due_{};
    TraceTally tally_;
};

}  // namespace ttlsim
