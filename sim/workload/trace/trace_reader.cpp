#include "workload/trace/trace_reader.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "core/error.hpp"
#include "core/text.hpp"

namespace ttlsim {
namespace {

constexpr std::size_t usual_chunk = 8192;

/// Requests with one timestamp wait in memory to be counted. Beyond this many, more than a server can answer in a
/// second, the rest are due at the end of that second.
constexpr std::size_t largest_chunk = std::size_t{1} << 21U;

/// Of a block of code, as in a chat or a ticket.
bool is_fence(std::string_view text) {
    return text.starts_with("```") || text.starts_with("~~~");
}

}  // namespace

TraceReader::TraceReader(const ClientSpec& spec, GroupId group, std::uint64_t seed)
    : lines_(spec.trace->file),
      maker_(spec, group, seed),
      start_(spec.start),
      stop_(spec.stop),
      allowance_(spec.limit.value_or(UINT64_MAX)) {
    find_format(spec);
    if (spec.rate && format_->has_times()) {
        throw InputError(fmt::format("{}: has its own times, so the client's \"rate\" has no effect", lines_.name()));
    }
    if (!has_line_ && !read_line()) throw InputError(fmt::format("{}: has a header but no request", lines_.name()));
    origin_ = time_ = line_.time;
    add_line(opening_.emplace());
    if (!read_line() || line_.time - origin_ <= longest_trace) return;

    // The first line's time is cut, so the trace starts afresh with the second.
    opening_.reset();
    maker_ = RequestMaker(spec, group, seed);
    tally_.unmodelled.clear();
    ++tally_.lines_before_start;
    origin_ = time_ = line_.time;
}

void TraceReader::find_format(const ClientSpec& spec) {
    constexpr std::int64_t longest_preamble = 20;
    std::optional<double> rate;
    if (spec.rate && std::holds_alternative<double>(*spec.rate)) rate = std::get<double>(*spec.rate);

    std::string_view text;
    while (tally_.lines_before_start <= longest_preamble && lines_.next(text)) {
        try {
            format_ = detect_monitor(text, spec.trace->keeps_words);
            if (!format_) format_ = detect_csv(text, rate);
        } catch (const InputError& error) {
            lines_.fail(error.what());
        }
        if (format_) {
            tally_.unknown_columns = format_->unknown_columns();
            has_line_ = parse(text);
            return;
        }
        const bool says_nothing =
            text.find_first_not_of(" \t,;") == std::string_view::npos || text.ends_with("OK") || is_fence(text);
        if (!says_nothing) ++tally_.lines_before_start;
    }
    throw InputError(fmt::format(
        "{}: is not a trace: neither MONITOR output, nor CSV with Twitter's columns (time, key, key size, value size, "
        "client, operation, TTL), nor CSV with a header that names op_time, key, op, size and ttl",
        lines_.name()));
}

bool TraceReader::parse(std::string_view text) {
    if (is_fence(text)) return false;
    line_.actions.clear();
    line_.details.clear();
    line_.unmodelled = {};
    try {
        return format_->parse(text, line_);
    } catch (const InputError& error) {
        lines_.fail(error.what());
    }
}

bool TraceReader::read_line() {
    std::string_view text;
    has_line_ = false;
    while (!has_line_ && lines_.next(text)) has_line_ = parse(text);
    return has_line_;
}

void TraceReader::read(TraceChunk& chunk) {
    chunk.requests.clear();
    chunk.due.clear();
    chunk.has_scans = false;
    chunk.details.clear();
    chunk.names.clear();
    chunk.patterns.clear();
    if (opening_) chunk = *std::exchange(opening_, std::nullopt);
    while (has_line_ && chunk.requests.size() < largest_chunk) {
        if (line_.time > time_) {
            if (line_.time - origin_ > longest_trace) {
                lines_.fail(fmt::format("the time is over {} years after the first line's", longest_trace.count()));
            }
            schedule(chunk, line_.time);
            time_ = line_.time;
            if (time_ - origin_ >= stop_ - start_) has_line_ = false;
            if (!has_line_ || (chunk.requests.size() >= usual_chunk &&
                               (line_.actions.empty() || line_.actions.front().link == Link::none)))
                break;
        }
        add_line(chunk);
        read_line();
    }
    schedule(chunk, has_line_ && line_.time > time_ ? line_.time : Duration::max());
    cut_at_stop(chunk);
    chunk.new_shapes = maker_.take_new_shapes();
    chunk.tally = tally_;
}

void TraceReader::add_line(TraceChunk& chunk) {
    if (line_.time < time_) ++tally_.lines_out_of_order;
    if (!line_.unmodelled.empty()) {
        constexpr std::size_t most_names = 200;
        const std::string name = excerpt(lower_case(line_.unmodelled));
        ++tally_
              .unmodelled[tally_.unmodelled.size() < most_names || tally_.unmodelled.contains(name) ? name : "others"];
    }
    for (const Action& action : line_.actions) {
        chunk.has_scans |= action.op == Op::scan;
        for (std::uint32_t copy = 0; copy < line_.repeats; ++copy) {
            maker_.make(chunk.requests.emplace_back(), action, line_.db, origin_, time_);
        }
        if (!line_.details.empty())
            add_detail(chunk, action, line_.details[static_cast<std::size_t>(&action - line_.actions.data())]);
    }
}

void TraceReader::add_detail(TraceChunk& chunk, const Action& action, Detail& given) {
    Detail& detail = chunk.details.emplace_back(std::move(given));
    Request& request = chunk.requests.back();
    request.detail = &detail;
    if (detail.blocks) request.ttl = action.ttl.time;
    if (traits_of(action.op).grows || action.op == Op::attach) chunk.names.emplace_back(request.key, action.key);
    if (action.op == Op::scan && action.key != "*") chunk.patterns.emplace_back(&detail, action.key);
}

void TraceReader::schedule(TraceChunk& chunk, Duration next) {
    // A trace that shows fractions of a second means its times as they stand.
    if (time_ % std::chrono::seconds{1} != Duration{}) resolution_ = {};
    const auto waiting = static_cast<std::int64_t>(chunk.requests.size() - chunk.due.size());
    if (waiting == 0) return;
    const Duration step = std::min(resolution_, next - time_) / waiting;
    const Instant first = start_ + (time_ - origin_);
    // The server's clock has milliseconds, so a finer spread would only add turns of its event loop.
    for (std::int64_t i = 0; i < waiting; ++i) {
        chunk.due.push_back(std::max(first + std::chrono::floor<Millis>(i * step), last_due_));
    }
    last_due_ = chunk.due.back();
}

void TraceReader::cut_at_stop(TraceChunk& chunk) {
    const auto in_time = static_cast<std::size_t>(std::ranges::lower_bound(chunk.due, stop_) - chunk.due.begin());
    const std::size_t kept = std::min<std::uint64_t>(in_time, allowance_);
    allowance_ -= kept;
    if (kept < chunk.due.size() || allowance_ == 0) has_line_ = false;
    chunk.requests.resize(kept);
    chunk.due.resize(kept);
}

}  // namespace ttlsim
