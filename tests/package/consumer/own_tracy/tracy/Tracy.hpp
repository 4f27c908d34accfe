// Has only the one macro of Tracy's manual that weft may use. It prints each zone's name as the zone ends.
#pragma once

#if defined(TRACY_ENABLE)
#include <cstdio>
#include <string>

struct PrintedZone {
  ~PrintedZone() { std::puts(name.c_str()); }

  std::string name;
};

#define ZoneTransientN(variable, name, active) \
  const PrintedZone variable { name }
#else
#define ZoneTransientN(variable, name, active)
#endif
