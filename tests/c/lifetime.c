#include <stdlib.h>

#include "check.h"

#define CONFIG(...) OPTIONS(weft_config, __VA_ARGS__)

typedef struct {
  size_t bytes;
  int started;
  int stopped;
} Engine;

// The block from malloc() is noted just before the aligned one.
static void* allocate(size_t size, size_t alignment, void* engine) {
  char* const raw = malloc(size + alignment + sizeof raw);
  char* const block = raw + sizeof raw + (alignment - (uintptr_t)(raw + sizeof raw) % alignment);
  memcpy(block - sizeof raw, &raw, sizeof raw);
  ((Engine*)engine)->bytes += size;
  return block;
}

static void deallocate(void* block, size_t size, size_t alignment, void* engine) {
  char* raw = NULL;
  CHECK((uintptr_t)block % alignment == 0);
  memcpy(&raw, (char*)block - sizeof raw, sizeof raw);
  free(raw);
  ((Engine*)engine)->bytes -= size;
}

static void note_start(uint32_t slot, void* engine) { ADD(&((Engine*)engine)->started, 1 << slot); }
static void note_stop(uint32_t slot, void* engine) { ADD(&((Engine*)engine)->stopped, 1 << slot); }

static void settings_take_effect(void) {
  Engine engine = {0, 0, 0};
  weft_stats stats = {.size = sizeof stats};
  weft_job* job = NULL;
  OK(weft_start(CONFIG(.workers = 3, .external_threads = 2, .max_fibers = 20, .spin_us = WEFT_NONE,
                       .stall_timeout_ms = WEFT_NONE, .context = &engine, .on_worker_start = note_start,
                       .on_worker_stop = note_stop, .allocate = allocate, .deallocate = deallocate)));
  OK(weft_live_stats(&stats));
  CHECK(weft_worker_count() == 3 && weft_slot_count() == 5 && stats.fibers == 20);
  OK(weft_schedule(do_nothing, NULL, NULL, &job));
  OK(weft_stop(WEFT_SHUTDOWN_DRAIN));
  CHECK(__builtin_popcount((unsigned)engine.started) == 3 && engine.stopped == engine.started);
  CHECK(engine.bytes > 0);
  weft_job_release(job);
  CHECK(engine.bytes == 0);
}

static void bad_settings_start_nothing(void) {
  GIVES(weft_start(&(weft_config){.workers = 1}), WEFT_ERROR_ARGUMENT, "weft_start: `size` is 0");
  GIVES(weft_start(CONFIG(.workers = -2)), WEFT_ERROR_ARGUMENT, "`workers` is -2");
  GIVES(weft_start(CONFIG(.workers = 5000)), WEFT_ERROR_ARGUMENT, "at most 4096");
  GIVES(weft_start(CONFIG(.external_threads = 5000)), WEFT_ERROR_ARGUMENT, "external_threads");
  GIVES(weft_start(CONFIG(.fibers = 9, .max_fibers = 8)), WEFT_ERROR_ARGUMENT, "max_fibers");
  GIVES(weft_start(CONFIG(.stack_size = 64)), WEFT_ERROR_ARGUMENT, "stack_size");
  GIVES(weft_start(CONFIG(.spin_us = -2)), WEFT_ERROR_ARGUMENT, "`spin_us`");
  GIVES(weft_start(CONFIG(.stall_timeout_ms = -2)), WEFT_ERROR_ARGUMENT, "`stall_timeout_ms`");
  GIVES(weft_start(CONFIG(.allocate = allocate)), WEFT_ERROR_ARGUMENT, "`deallocate`");
  CHECK(weft_slot_count() == 0);
}

static void stopping_can_cancel(void) {
  OK(weft_start(NULL));
  GIVES(weft_start(NULL), WEFT_ERROR_STATE, "running already");
  weft_job* job = start_endless_job();
  OK(weft_stop(WEFT_SHUTDOWN_CANCEL));
  CHECK(finish(job) == WEFT_CANCELLED);
}

void test_lifetime(void) {
  bad_settings_start_nothing();
  settings_take_effect();
  stopping_can_cancel();
}
