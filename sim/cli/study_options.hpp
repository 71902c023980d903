#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/common_options.hpp"
#include "report/chart/page.hpp"

// What sweep, solve and advise share.
namespace ttlsim {

/// The forms of a study's report. Only those asked for are made.
struct StudyReport {
    std::function<std::string(const Style&)> text;
    std::function<std::string()> json;
    std::function<std::string()> csv;
    std::function<chart::Page()> page;
};

/// --output and --plot, checked before the work starts.
class StudyOutput {
public:
    explicit StudyOutput(const Arguments& arguments);

    [[nodiscard]] bool wants_json() const { return file_ && file_->extension() != ".csv"; }
    [[nodiscard]] bool wants_plot() const { return plot_.has_value(); }

    /// The text goes to standard output, unless a file does.
    void write(const StudyReport& report) const;

private:
    std::optional<OutputFile> file_;
    std::optional<OutputFile> plot_;
};

/// The scenario and the named options as a line for a shell. It leaves out all else, such as --jobs and the names of
/// outputs, so that a report is the same bytes wherever it is made.
std::string command_line(std::string_view subcommand, const Arguments& arguments,
                         const std::vector<std::string_view>& options = {});

}  // namespace ttlsim
