// What an access to memory costs. A cache line changes owner once at a time, and caches never fill up.
#pragma once

#include "manycore/model/losses.hpp"

namespace machine {

void load(const volatile void* address, Site site);

/// The store buffer hides a store's miss until the next fence.
void store(const volatile void* address);
void fence(Site site);

/// An atomic read-modify-write, which takes its turn among the cores.
void update(const volatile void* address, Site site);

}  // namespace machine
