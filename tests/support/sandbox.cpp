#include "support/sandbox.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include <fmt/format.h>
#include <sys/wait.h>

#include "core/text.hpp"

namespace ttlsim {

namespace fs = std::filesystem;

Sandbox::Sandbox() {
    std::string pattern = fs::temp_directory_path() / "ttlsim-test-XXXXXX";
    if (::mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
    root_ = pattern;
    fs::create_directory(path());
}

Sandbox::~Sandbox() {
    std::error_code ignored;
    fs::remove_all(root_, ignored);
}

Outcome Sandbox::run(std::string_view command, std::string_view input) const {
    write("../in", input);
    write("../command", command);
    const std::string line =
        fmt::format("cd {} && PATH={}:\"$PATH\" bash ../command <../in >../out 2>../err", shell_word(path().string()),
                    shell_word(fs::path(TTLSIM_BINARY).parent_path().string()));
    const int status = std::system(line.c_str());
    return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), read("../out"), read("../err")};
}

void Sandbox::write(std::string_view name, std::string_view content) const {
    fs::create_directories(path(name).parent_path());
    std::ofstream(path(name), std::ios::binary) << content;
}

std::string Sandbox::read(std::string_view name) const {
    return read_whole(path(name));
}

std::vector<std::string> Sandbox::files() const {
    std::vector<std::string> names;
    for (const auto& entry : fs::directory_iterator(path())) names.push_back(entry.path().filename());
    std::ranges::sort(names);
    return names;
}

std::string read_whole(const fs::path& file) {
    const std::ifstream stream(file, std::ios::binary);
    if (!stream) throw std::runtime_error("cannot open " + file.string());
    std::ostringstream content;
    content << stream.rdbuf();
    return content.str();
}

}  // namespace ttlsim
