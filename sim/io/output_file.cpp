#include "io/output_file.hpp"

#include <cerrno>
#include <csignal>
#include <optional>
#include <system_error>
#include <utility>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/scope_exit.hpp>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.hpp"
#include "io/file_claims.hpp"

namespace ttlsim {
namespace {

namespace fs = std::filesystem;

void check(bool succeeded) {
    if (!succeeded) throw std::system_error(errno, std::generic_category());
}

/// False leaves the cause in errno.
bool write_all(int descriptor, std::string_view content) {
    while (!content.empty()) {
        const ssize_t written = ::write(descriptor, content.data(), content.size());
        if (written < 0 && errno != EINTR) return false;
        if (written > 0) content.remove_prefix(static_cast<std::size_t>(written));
    }
    return true;
}

void write_and_close(int descriptor, std::string_view content) {
    check(descriptor >= 0);
    const bool written = write_all(descriptor, content);
    check(::close(descriptor) == 0 && written);
}

/// Writes beside `target`, and then takes its place; without `content`, only tries whether it could. Signals wait
/// meanwhile, so that Ctrl-C cannot leave the draft behind.
void write_by_draft(const fs::path& target, std::optional<std::string_view> content) {
    const fs::path draft = target.parent_path() / fmt::format(".ttlsim-{}.tmp", ::getpid());
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    BOOST_SCOPE_EXIT_ALL(&) {
        ::unlink(draft.c_str());
        pthread_sigmask(SIG_SETMASK, &before, nullptr);
    };
    ::unlink(draft.c_str());
    write_and_close(::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666), content.value_or(""));
    if (!content) return;
    if (fs::exists(target)) fs::permissions(draft, fs::status(target).permissions());
    fs::rename(draft, target);
}

}  // namespace

OutputFile::OutputFile(std::string name) : name_(std::move(name)) {
    if (is_stdout()) return;
    if (name_.empty()) throw InputError("the name of an output file is empty");
    try {
        const fs::file_status status = fs::status(name_);
        if (fs::is_directory(status) || name_.ends_with('/')) {
            throw std::system_error(std::make_error_code(std::errc::is_a_directory));
        }
        if (fs::exists(status)) check(::access(name_.c_str(), W_OK) == 0);
        const bool open_descriptor = name_ == "/dev/stderr" || name_.starts_with("/dev/fd/");
        if (fs::is_other(status) || (open_descriptor && fs::exists(status))) return;
        target_ = claim_for_writing(name_);  // status() has ruled out a loop of links
        write_by_draft(*target_, std::nullopt);
    } catch (const std::system_error& error) {
        const bool no_folder = error.code() == std::errc::no_such_file_or_directory;
        throw InputError(fmt::format("cannot write {}: {}", name_,
                                     no_folder ? "its folder does not exist" : error.code().message()));
    }
}

void OutputFile::write(std::string_view content) const {
    if (is_stdout()) return write_stdout(content);
    try {
        if (!target_) return write_and_close(::open(name_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC), content);
        write_by_draft(*target_, content);
    } catch (const std::system_error& error) {
        throw std::system_error(error.code(), "cannot write " + name_);
    }
}

std::string OutputFile::extension() const {
    return boost::to_lower_copy(fs::path(name_).extension().string());
}

bool OutputFile::replaces(const fs::path& path) const {
    std::error_code unreachable;
    return target_ && *target_ == fs::weakly_canonical(fs::absolute(path, unreachable), unreachable);
}

void write_stdout(std::string_view content) {
    if (!write_all(STDOUT_FILENO, content))
        throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
}

}  // namespace ttlsim
