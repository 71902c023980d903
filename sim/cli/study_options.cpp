#include "cli/study_options.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "report/chart/plot.hpp"

namespace ttlsim {

StudyOutput::StudyOutput(const Arguments& arguments)
    : file_(output_file(arguments, "output", {".json", ".csv"})),
      plot_(output_file(arguments, "plot", {".svg", ".html"})) {
    if (plot_) plot_format(plot_->name());
}

void StudyOutput::write(const StudyReport& report) const {
    if (file_) file_->write(wants_json() ? report.json() : report.csv());
    if (plot_) plot_->write(render_page(report.page(), plot_format(plot_->name())));
    if (!(file_ && file_->is_stdout()) && !(plot_ && plot_->is_stdout())) write_stdout(report.text(stdout_style()));
}

std::string command_line(std::string_view subcommand, const Arguments& arguments,
                         const std::vector<std::string_view>& options) {
    std::string line = fmt::format("ttlsim {} {}", subcommand, shell_word(arguments.operands.front()));
    std::vector<std::string_view> names{set_option.name, seed_option.name};
    names.insert(names.end(), options.begin(), options.end());
    for (const std::string_view name : names) {
        for (const std::string& value : arguments.all(name)) {
            line += fmt::format(" --{}{}", name, value.empty() ? "" : " " + shell_word(value));
        }
    }
    return line;
}

}  // namespace ttlsim
