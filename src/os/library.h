// Shared libraries that are loaded on first use: linking them would slow down every run.
#pragma once

#include <string>

namespace zklock::os {

struct Library {
  std::string file;
  std::string purpose;  // for messages, as is the package
  std::string package;
};

// Throws a std::runtime_error that says what to install. A static build can load nothing.
void* load_symbol(const Library& library, const char* name);

// The function of that name, with the type that its header declares. Each use looks it up once.
#define ZKLOCK_LOAD(library, function)                                         \
  ([] {                                                                        \
    static void* const symbol = ::zklock::os::load_symbol(library, #function); \
    return reinterpret_cast<decltype(&(function))>(symbol);                    \
  }())

// Keeps a static build from loading the host's modules for names and users, which are made for another libc.
// It must come before any lookup.
void confine_name_services();

}  // namespace zklock::os
