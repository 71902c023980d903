#include "core/error.hpp"

namespace ttlsim {

void broken_invariant(const char* what) {
    throw std::logic_error(std::string("internal error: expected that ") + what);
}

}  // namespace ttlsim
