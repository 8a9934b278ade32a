#include <symshape/version.hpp>

namespace symshape {

std::string_view version() { return SYMSHAPE_VERSION; }

}  // namespace symshape
