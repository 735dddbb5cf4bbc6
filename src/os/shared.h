// One value in memory that a process shares with those it forks. It outlives the death of either.
#pragma once

#include <sys/mman.h>

#include <array>
#include <new>
#include <string>
#include <type_traits>

#include "os/fd.h"

namespace zklock::os {

template <typename T>
class Shared {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Shared() {
    void* memory = mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) fail("map shared memory");
    value_ = new (memory) T;
  }
  Shared(const Shared&) = delete;
  Shared& operator=(const Shared&) = delete;
  ~Shared() { munmap(value_, sizeof(T)); }

  T& operator*() const { return *value_; }
  T* operator->() const { return value_; }

 private:
  T* value_;
};

// A text of any length that a message can have. Its pages cost nothing until they are written.
class SharedText {
 public:
  std::string get() const { return {memory_->bytes.data(), memory_->size}; }
  // A writer that is killed meanwhile leaves none.
  void set(std::string_view text) const {
    if (text == std::string_view(memory_->bytes.data(), memory_->size)) return;
    memory_->size = 0;
    memory_->size = text.copy(memory_->bytes.data(), memory_->bytes.size());
  }

 private:
  struct Memory {
    volatile std::size_t size = 0;
    std::array<char, 1U << 20U> bytes;
  };
  Shared<Memory> memory_;
};

}  // namespace zklock::os
