// Reads the files that released formats are pinned by.
#pragma once

#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>

#include "base/text.h"

inline std::string fixture(const std::string& name) {
  std::ostringstream content;
  if (!(content << std::ifstream(FIXTURES "/" + name).rdbuf()))
    throw std::runtime_error("no fixture " + name);
  return std::string(zklock::trim(content.str()));
}
