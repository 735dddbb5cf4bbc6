#include "os/library.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <nss.h>

#include <stdexcept>

namespace zklock::os {

#ifdef ZKLOCK_STATIC

void* load_symbol(const Library& library, const char* /*name*/) {
  throw std::runtime_error(fmt::format(
      "cannot use {}: the static build leaves it out; install the package, or build zklock from source",
      library.purpose));
}

void confine_name_services() {
  __nss_configure_lookup("hosts", "files dns");
  __nss_configure_lookup("passwd", "files");
}

#else

void* load_symbol(const Library& library, const char* name) {
  void* handle = dlopen(library.file.c_str(), RTLD_NOW);
  void* symbol = handle != nullptr ? dlsym(handle, name) : nullptr;
  if (symbol != nullptr) return symbol;
  throw std::runtime_error(
      fmt::format("cannot use {}: {}; install {}", library.purpose, dlerror(), library.package));
}

void confine_name_services() {}

#endif

}  // namespace zklock::os
