#pragma once

#include <filesystem>
#include <memory>

// Keeps an output from replacing a file that the process reads, whichever of the two is named first. InputFile and
// OutputFile call these, so that no command has to list its inputs. Both throw InputError.
namespace ttlsim {

/// "-" is standard input, which may have been redirected from a file.
void claim_for_reading(const std::filesystem::path& file);

/// The claim lasts as long as a copy of what is returned: the file's path, with links followed.
std::shared_ptr<const std::filesystem::path> claim_for_writing(const std::filesystem::path& file);

}  // namespace ttlsim
