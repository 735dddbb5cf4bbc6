// Reads the files that released formats are pinned by.
#pragma once

#include <fstream>
#include <sstream>
#include <string>

#include "core/text.h"

inline std::string fixture(const std::string& name) {
  std::ostringstream content;
  content << std::ifstream(FIXTURES "/" + name).rdbuf();
  return std::string(zklock::core::trim(content.str()));
}
