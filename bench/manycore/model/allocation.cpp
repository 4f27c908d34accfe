// The global allocator, at a flat cost.
#include <cstddef>
#include <cstdlib>
#include <new>

#include "manycore/model/cores.hpp"
#include "manycore/model/costs.hpp"

void* operator new(std::size_t size) {
  machine::me->now += machine::cost::allocation;
  return std::malloc(size);
}

void operator delete(void* block) noexcept {
  machine::me->now += machine::cost::allocation;
  std::free(block);
}

void operator delete(void* block, std::size_t /*size*/) noexcept { operator delete(block); }
