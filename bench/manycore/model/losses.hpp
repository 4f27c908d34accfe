// Where the time goes: what each call site has lost to other cores.
#pragma once

namespace machine {

/// A return address in the simulated code.
using Site = const void*;

/// Moves this core's clock on to `time`, if that is later, and blames the site.
void stall_until(double time, Site site);

}  // namespace machine
