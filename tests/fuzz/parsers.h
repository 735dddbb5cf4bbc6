// Feeds any bytes to every parser of our own, and aborts if one breaks its promise. The entry point is
// libFuzzer's; the unit tests drive it too, with seeded mutations.
#pragma once

#include <cstddef>
#include <cstdint>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);
