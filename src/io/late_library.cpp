#include "io/late_library.hpp"

#include <dlfcn.h>

#include <symshape/error.hpp>

namespace symshape::io {
namespace {

void* found_by_loader(void* address) {
  if (address != nullptr) return address;
  throw Error(ErrorKind::unsupported, std::string("cannot load a library: ") + ::dlerror());
}

}  // namespace

LateLibrary::LateLibrary(const char* soname)
    : handle_(found_by_loader(::dlopen(soname, RTLD_LAZY | RTLD_LOCAL))) {}

void* LateLibrary::address_of(const char* name) const {
  return found_by_loader(::dlsym(handle_, name));
}

}  // namespace symshape::io
