// Included ahead of all simulated code: sends the two instructions that concern time to the model.
#pragma once

extern "C" void machine_pause();
extern "C" unsigned long long machine_ticks();

#define __builtin_ia32_pause machine_pause
#define __builtin_ia32_rdtsc machine_ticks
