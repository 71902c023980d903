#include "cli/study_options.hpp"

#include "report/chart/plot.hpp"

namespace ttlsim {

StudyOutput::StudyOutput(const Arguments& arguments, std::initializer_list<std::string_view> extensions)
    : file_(output_file(arguments, "output", extensions)), plot_(output_file(arguments, "plot", {".svg", ".html"})) {
    if (plot_) plot_format(plot_->name());
}

void StudyOutput::require_cases(const Scenario& scenario) const {
    if (!file_ || file_->extension() != ".xml" || !scenario.expect.empty()) return;
    Arguments::fail("output", "a JUnit file has a case for each condition, and this scenario has no \"expect\"");
}

void StudyOutput::write(const StudyReport& report) const {
    const std::string extension = file_ ? file_->extension() : "";
    if (wants_json()) file_->write(report.json());
    if (extension == ".csv") file_->write(report.csv());
    if (extension == ".md") file_->write(gate_markdown(report.gate()));
    if (extension == ".xml") file_->write(gate_junit(report.gate()));
    if (plot_) plot_->write(render_page(report.page(), plot_format(plot_->name())));
    if (!takes_stdout()) write_stdout(report.text(stdout_style()));
}

}  // namespace ttlsim
