#include "cli/memory.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <sstream>
#include <string>

#include <fmt/format.h>
#include <sys/resource.h>

#include "core/error.hpp"

namespace ttlsim {
namespace {

constexpr Bytes unlimited = std::numeric_limits<Bytes>::max();

/// What follows `label` on the first line of a kernel file that starts with it.
std::string field(const std::filesystem::path& file, std::string_view label) {
    std::ifstream stream(file);
    for (std::string line; std::getline(stream, line);) {
        if (line.starts_with(label)) return line.substr(label.size());
    }
    return "";
}

std::optional<Bytes> bytes_field(const std::filesystem::path& file, std::string_view label = "") {
    const std::string text = field(file, label);
    Bytes value = 0;
    if (!(std::istringstream(text) >> value)) return std::nullopt;
    return text.ends_with("kB") ? value * 1024 : value;
}

/// Limits nest, so each ancestor counts. Page cache does not, since the kernel gives it up.
Bytes left_in_control_group() {
    Bytes left = bytes_field("/sys/fs/cgroup/memory/memory.limit_in_bytes").value_or(unlimited);
    std::filesystem::path folder = "/sys/fs";
    for (const auto& step : std::filesystem::path("cgroup" + field("/proc/self/cgroup", "0::"))) {
        if (step.empty()) continue;
        folder /= step;
        if (const auto limit = bytes_field(folder / "memory.max")) {
            left = std::min(left, *limit - bytes_field(folder / "memory.stat", "anon ").value_or(0));
        }
    }
    return left;
}

Bytes left_under_limit(int resource, std::string_view used_label) {
    rlimit limit{};
    if (::getrlimit(resource, &limit) != 0 || limit.rlim_cur >= static_cast<rlim_t>(unlimited)) return unlimited;
    return static_cast<Bytes>(limit.rlim_cur) - bytes_field("/proc/self/status", used_label).value_or(0);
}

}  // namespace

Bytes available_memory() {
    const Bytes least =
        std::min({bytes_field("/proc/meminfo", "MemAvailable:").value_or(unlimited), left_in_control_group(),
                  left_under_limit(RLIMIT_AS, "VmSize:"), left_under_limit(RLIMIT_DATA, "VmData:")});
    return std::max<Bytes>(least, 0);
}

void require_memory(Bytes needed, std::string_view what, std::string_view remedy) {
    const Bytes available = available_memory();
    if (needed <= available) return;
    throw InputError(fmt::format("{} needs about {} of memory, and {} is available; {}", what,
                                 humanize(static_cast<double>(needed), Unit::bytes),
                                 humanize(static_cast<double>(available), Unit::bytes), remedy));
}

}  // namespace ttlsim
