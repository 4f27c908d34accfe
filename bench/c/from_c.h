// The workloads in C. Each of their jobs adds one to a cell, and main.cpp has their twins.
#ifndef WEFT_BENCH_FROM_C_H
#define WEFT_BENCH_FROM_C_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

void spawn_from_c(unsigned* cells, size_t count);
void spawn_named_from_c(unsigned* cells, size_t count);
void wait_for_each_from_c(unsigned* cells, size_t count);
void chain_from_c(unsigned* cells, size_t count);
void declare_from_c(unsigned* cells, size_t count);
void run_graph_from_c(unsigned* cells, size_t count);
void loop_from_c(unsigned* cells, size_t count);

#ifdef __cplusplus
}
#endif

#endif
