#include "io/file_claims.hpp"

#include <map>
#include <mutex>
#include <set>

#include <fmt/format.h>

#include "core/error.hpp"

namespace ttlsim {
namespace {

namespace fs = std::filesystem;

std::mutex claims_mutex;
std::set<fs::path> files_read;
std::map<fs::path, std::weak_ptr<const fs::path>> files_written;

[[noreturn]] void refuse_to_replace(const fs::path& file) {
    throw InputError(fmt::format("{} is also an input, which would be lost; give the output another name",
                                 file.filename().string()));
}

}  // namespace

void claim_for_reading(const fs::path& file) {
    std::error_code missing;
    const fs::path real = fs::canonical(file == "-" ? "/dev/stdin" : file, missing);
    if (missing) return;
    const std::lock_guard lock(claims_mutex);
    if (!files_written[real].expired()) refuse_to_replace(real);
    files_read.insert(real);
}

std::shared_ptr<const fs::path> claim_for_writing(const fs::path& file) {
    // canonical() would not follow a link to a file that does not exist yet.
    fs::path linked = file;
    while (fs::is_symlink(linked)) linked = linked.parent_path() / fs::read_symlink(linked);
    auto real = std::make_shared<const fs::path>(fs::weakly_canonical(fs::absolute(linked)));
    const std::lock_guard lock(claims_mutex);
    if (files_read.contains(*real)) refuse_to_replace(*real);
    files_written[*real] = real;
    return real;
}

}  // namespace ttlsim
