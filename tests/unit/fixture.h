// Reads the files that released formats are pinned by.
#pragma once

#include <fstream>
#include <sstream>
#include <string>

#include "base/text.h"

inline std::string fixture(const std::string& name) {
  std::ostringstream content;
  content << std::ifstream(FIXTURES "/" + name).rdbuf();
  return std::string(zklock::trim(content.str()));
}
