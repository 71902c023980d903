#include <algorithm>
#include <array>
#include <cctype>
#include <string>

#include <fmt/format.h>

#include "core/error.hpp"
#include "core/text.hpp"
#include "workload/trace/csv_row.hpp"
#include "workload/trace/format.hpp"

namespace ttlsim {
namespace {

constexpr std::size_t absent = SIZE_MAX;
constexpr Duration one_second = std::chrono::seconds{1};

/// Where each field stands in a row.
struct Columns {
    std::size_t count = 0;
    std::size_t time = absent, key = absent, key_bytes = absent, value_bytes = absent;
    std::size_t operation = absent, repeats = absent, ttl = absent;
    Duration time_unit = one_second, ttl_unit = one_second;
    std::vector<std::string> unknown;  ///< headings, in quotes
};

const Columns twitter_columns{
    .count = 7, .time = 0, .key = 1, .key_bytes = 2, .value_bytes = 3, .operation = 5, .ttl = 6};

struct Heading {
    std::string_view name;
    std::size_t Columns::*field;
    Duration Columns::*unit = nullptr;  ///< of a time
};

/// Meta's headings and the names in Twitter's description, as letters alone.
constexpr auto headings = std::to_array<Heading>({
    {"optime", &Columns::time, &Columns::time_unit},
    {"timestamp", &Columns::time, &Columns::time_unit},
    {"time", &Columns::time, &Columns::time_unit},
    {"key", &Columns::key},
    {"anonymizedkey", &Columns::key},
    {"keysize", &Columns::key_bytes},
    {"size", &Columns::value_bytes},
    {"valuesize", &Columns::value_bytes},
    {"op", &Columns::operation},
    {"operation", &Columns::operation},
    {"opcount", &Columns::repeats},
    {"ttl", &Columns::ttl, &Columns::ttl_unit},
    {"timetolive", &Columns::ttl, &Columns::ttl_unit},
});

/// Those of theirs that do not bear on a replay.
constexpr auto unused_headings =
    std::to_array<std::string_view>({"client", "clientid", "cachehits", "usecase", "subusecase"});

struct TimeUnit {
    std::string_view name;
    Duration length;
};

constexpr auto time_units = std::to_array<TimeUnit>({
    {"", one_second},
    {"s", one_second},
    {"sec", one_second},
    {"secs", one_second},
    {"seconds", one_second},
    {"ms", Millis{1}},
    {"millis", Millis{1}},
    {"milliseconds", Millis{1}},
});

struct Operation {
    std::string_view name;
    Op op;
    Conditions only_if{};
    bool counts = false;  ///< changes a number and leaves its TTL alone
};

/// Memcached's commands, commonest first.
constexpr auto operations = std::to_array<Operation>({
    {"get", Op::get},
    {"set", Op::set},
    {"gets", Op::get},
    {"get_lease", Op::get},
    {"set_lease", Op::set},
    {"add", Op::set, {.nx = true}},
    {"cas", Op::set, {.xx = true}},
    {"replace", Op::set, {.xx = true}},
    {"delete", Op::del},
    {"incr", Op::set, {.xx = true}, true},
    {"decr", Op::set, {.xx = true}, true},
    {"touch", Op::expire},
});

/// Null for a name that the table lacks.
const Operation* find_operation(std::string_view name) {
    const auto same_letter = [](char written, char lower) { return (written | ' ') == (lower | ' '); };
    for (const Operation& operation : operations) {
        if (std::ranges::equal(name, operation.name, same_letter)) return &operation;
    }
    return nullptr;
}

bool is_word(std::string_view text) {
    return !text.empty() &&
           std::ranges::all_of(text, [](unsigned char byte) { return std::isalpha(byte) != 0 || byte == '_'; });
}

/// Takes in one heading, given as its letters alone, if it is a field's name with or without a unit.
bool read_heading(std::string_view letters, std::size_t column, Columns& columns) {
    for (const auto& [name, field, unit_field] : headings) {
        if (!letters.starts_with(name)) continue;
        std::string_view unit = letters.substr(name.size());
        if (unit.starts_with("in")) unit.remove_prefix(2);
        if (unit_field != nullptr) {
            const auto* known = std::ranges::find(time_units, unit, &TimeUnit::name);
            if (known == time_units.end()) continue;
            columns.*unit_field = known->length;
        } else if (!unit.empty() && !(name.ends_with("size") && (unit == "b" || unit == "bytes"))) {
            continue;
        }
        if (columns.*field != absent) throw InputError(fmt::format("the header repeats {}", excerpt(name)));
        columns.*field = column;
        return true;
    }
    return std::ranges::find(unused_headings, letters) != unused_headings.end();
}

/// None unless the row is a header.
std::optional<Columns> read_header(const CsvRow& row) {
    Columns columns;
    for (std::size_t column = 0; column < row.size(); ++column) {
        std::string letters = lower_case(row[column]);
        if (letters.empty()) continue;
        columns.count = column + 1;
        std::erase_if(letters, [](char byte) { return byte < 'a' || byte > 'z'; });
        if (!read_heading(letters, column, columns)) columns.unknown.push_back(excerpt(row[column]));
    }
    if (columns.key == absent || columns.operation == absent) return std::nullopt;
    return columns;
}

class CsvFormat final : public TraceFormat {
public:
    CsvFormat(char delimiter, Columns columns, std::string_view header, double rate)
        : row_(delimiter), columns_(std::move(columns)), header_(header), rate_(rate) {}

    [[nodiscard]] bool has_times() const override { return columns_.time != absent; }
    [[nodiscard]] std::vector<std::string> unknown_columns() const override { return columns_.unknown; }

    bool parse(std::string_view text, TraceLine& line) override {
        row_.cut(text);
        // Files that were joined end to end repeat their header.
        if (row_.is_blank() || text == header_) return false;
        row_.fit(columns_.count, columns_.key);
        if (row_.size() < columns_.count) {
            throw InputError(fmt::format("the row has {} of the trace's {} columns", row_.size(), columns_.count));
        }

        constexpr std::int64_t most_repeats = 1'000'000;
        const std::int64_t repeats = number(columns_.repeats, "op_count", most_repeats, 1);
        line.time = time_of_row(repeats);
        const std::string_view name = row_[columns_.operation];
        if (const Operation* operation = find_operation(name)) {
            read_command(*operation, line.actions.emplace_back());
            line.repeats = static_cast<std::uint32_t>(repeats);
        } else if (is_word(name)) {
            line.unmodelled = name;
        } else {
            throw InputError(fmt::format("the operation should be a word such as get or set, not {}", excerpt(name)));
        }
        return true;
    }

private:
    void read_command(const Operation& operation, Action& command) const {
        command.op = operation.op;
        command.only_if = operation.only_if;
        command.key = row_[columns_.key];
        if (command.key.empty()) throw InputError("the key is empty");
        command.key_bytes = number(columns_.key_bytes, "key size", longest_trace_string, std::ssize(command.key));
        command.value_bytes = number(columns_.value_bytes, "value size", longest_trace_string, 0);
        command.ttl.time = number(columns_.ttl, "TTL", UINT32_MAX, 0) * std::chrono::floor<Millis>(columns_.ttl_unit);
        if (operation.counts) {
            command.type = ValueType::integer;
        } else if (operation.op == Op::set || operation.op == Op::expire) {
            command.ttl.effect = command.ttl.time > Millis{} ? TtlEffect::after : TtlEffect::clear;
        }
    }

    [[gnu::always_inline]] std::int64_t number(std::size_t column, const char* what, std::int64_t most,
                                               std::int64_t if_absent) const {
        if (column == absent) return if_absent;
        const std::int64_t plain = row_.short_number(column);
        return plain >= 0 && plain <= most ? plain : any_number(column, what, most);
    }

    /// Also a long one, and one as a spreadsheet saves it: "3600", 3600.0.
    [[gnu::cold]] std::int64_t any_number(std::size_t column, const char* what, std::int64_t most) const {
        std::string_view cell = row_[column];
        if (cell.ends_with(".0")) cell.remove_suffix(2);
        const std::optional<std::uint32_t> number = to_number<std::uint32_t>(cell);
        if (number && *number <= most) return *number;
        throw InputError(
            fmt::format("the {} should be a whole number from 0 to {}, not {}", what, most, excerpt(cell)));
    }

    Duration time_of_row(std::int64_t repeats) {
        if (columns_.time == absent) {
            constexpr double latest_second = 9e9;
            time_ = from_seconds(std::min(static_cast<double>(requests_) / rate_, latest_second));
            requests_ += repeats;
        } else if (const std::int64_t units = row_.short_number(columns_.time); units >= 0) {
            return units * columns_.time_unit;
        } else if (const std::string_view cell = row_[columns_.time]; cell != time_text_ || cell.empty()) {
            time_ = parse_timestamp(cell, columns_.time_unit);
            time_text_ = cell;
        }
        return time_;
    }

    CsvRow row_;
    Columns columns_;
    std::string header_;
    double rate_;
    std::int64_t requests_ = 0;
    std::string time_text_;  ///< thousands of rows share one
    Duration time_{};
};

bool is_twitter_row(CsvRow& row) {
    row.fit(twitter_columns.count, twitter_columns.key);
    return row.size() == twitter_columns.count && to_number<double>(row[twitter_columns.time]) &&
           is_word(row[twitter_columns.operation]);
}

}  // namespace

std::unique_ptr<TraceFormat> detect_csv(std::string_view first_line, std::optional<double> rate) {
    for (const char delimiter : {',', ';', '\t', '|'}) {
        CsvRow row(delimiter);
        row.cut(first_line);
        if (const std::optional<Columns> columns = read_header(row)) {
            if (columns->value_bytes == absent) throw InputError("the header has no size or value_size column");
            if (columns->time == absent && !rate) {
                throw InputError("the header has no op_time or timestamp column; give the client a steady \"rate\"");
            }
            return std::make_unique<CsvFormat>(delimiter, *columns, first_line, rate.value_or(0));
        }
        if (is_twitter_row(row)) return std::make_unique<CsvFormat>(delimiter, twitter_columns, "", 0);
    }
    return nullptr;
}

}  // namespace ttlsim
