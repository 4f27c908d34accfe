#include "from_c.h"

#include <weft/weft.h>

static void add_one(void* cell) { ++*(unsigned*)cell; }

void spawn_from_c(unsigned* cells, size_t count) {
  for (size_t i = 0; i < count; ++i) weft_schedule(add_one, &cells[i], NULL, NULL);
  weft_wait_all();
}

void spawn_named_from_c(unsigned* cells, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    const weft_job_options options = {
        .size = sizeof options, .name = "update particles", .priority = WEFT_PRIORITY_HIGH};
    weft_schedule(add_one, &cells[i], &options, NULL);
  }
  weft_wait_all();
}

void wait_for_each_from_c(unsigned* cells, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    weft_job* job = NULL;
    weft_schedule(add_one, &cells[i], NULL, &job);
    weft_job_wait(job);
    weft_job_release(job);
  }
}

void chain_from_c(unsigned* cells, size_t count) {
  weft_job* last = NULL;
  for (size_t i = 0; i < count; ++i) {
    weft_job* earlier = last;
    const weft_job_options options = {.size = sizeof options, .after = &earlier, .after_count = 1};
    weft_schedule(add_one, &cells[i], &options, &last);
    weft_job_release(earlier);
  }
  weft_job_wait(last);
  weft_job_release(last);
}

void declare_from_c(unsigned* cells, size_t count) {
  weft_region data = {0};
  weft_resource_create("data", &data.resource);
  for (size_t i = 0; i < count; ++i) {
    const weft_job_options options = {.size = sizeof options, .writes = &data, .write_count = 1};
    weft_schedule(add_one, &cells[i], &options, NULL);
  }
  weft_resource_destroy(data.resource);
}

void run_graph_from_c(unsigned* cells, size_t count) {
  weft_graph* graph = NULL;
  weft_graph_create(WEFT_EDGES_DERIVED, &graph);
  for (size_t i = 0; i < count; ++i) weft_graph_add(graph, add_one, &cells[i], NULL, NULL);
  weft_graph_run(graph);
  weft_graph_destroy(graph);
}

static void add_one_to_each(size_t begin, size_t end, uint32_t slot, void* cells) {
  (void)slot;
  for (size_t i = begin; i < end; ++i) ++((unsigned*)cells)[i];
}

void loop_from_c(unsigned* cells, size_t count) {
  for (size_t first = 0; first < count; first += 16) {
    weft_job* job = NULL;
    weft_schedule_parallel(16, 4, add_one_to_each, cells + first, NULL, &job);
    weft_job_wait(job);
    weft_job_release(job);
  }
}
