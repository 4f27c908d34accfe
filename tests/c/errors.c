#include <stddef.h>

#include "check.h"

#define REFUSED(call, words) GIVES(call, WEFT_ERROR_ARGUMENT, words)

static void skip_range(size_t begin, size_t end, uint32_t slot, void* context) {
  (void)begin, (void)end, (void)slot, (void)context;
}

static size_t count_one(void* context) { return context == NULL; }

static void bad_job_options_schedule_nothing(void) {
  int calls = 0;
  weft_resource* resource = NULL;
  OK(weft_resource_create("data", &resource));
  const weft_region regions[] = {{resource, 0, 1}, {resource, 5, 4}, {NULL, 0, 0}};
  const struct {
    weft_job_options options;
    const char* words;
  } cases[] = {{{.priority = 5}, "weft_schedule: `priority` is 5"},
               {{.priority = -1}, "`priority` is -1"},
               {{.flags = 4}, "`flags` is 4"},
               {{.after_count = 1}, "`after` is NULL"},
               {{.read_count = 1}, "`reads` is NULL"},
               {{.writes = regions, .write_count = 2}, "`writes[1]` ends before it begins"},
               {{.reads = regions + 2, .read_count = 1}, "`reads[0]` has no resource"}};
  for (size_t i = 0; i < COUNT_OF(cases); ++i) {
    weft_job_options options = cases[i].options;
    weft_job* job = (weft_job*)&calls;
    options.cleanup = add_one;
    REFUSED(weft_schedule(add_one, &calls, &options, &job), "`size` is 0");
    options.size = sizeof options;
    REFUSED(weft_schedule(add_one, &calls, &options, &job), cases[i].words);
    CHECK(job == NULL);
  }
  OK(weft_wait_all());
  CHECK(calls == 0);
  weft_resource_destroy(resource);
}

static void older_and_newer_options_work(void) {
  struct {
    weft_job_options known;
    uint64_t future;
  } newer = {{.size = sizeof newer, .cleanup = add_one}, 0};
  int calls = 0;
  OK(weft_schedule(add_one, &calls, &newer.known, NULL));
  OK(weft_wait_all());
  CHECK(calls == 2);

  newer.future = 1;
  REFUSED(weft_schedule(add_one, &calls, &newer.known, NULL), "newer library");

  newer.known.size = offsetof(weft_job_options, cleanup);  // What lies beyond is not the library's to read.
  OK(weft_schedule(add_one, &calls, &newer.known, NULL));
  OK(weft_wait_all());
  CHECK(calls == 3);

  weft_stats older = {.size = offsetof(weft_stats, jobs_run), .jobs_run = 12345};
  OK(weft_live_stats(&older));
  CHECK(older.workers == weft_worker_count() && older.jobs_run == 12345);
}

static void null_and_unknown_arguments_are_named(void) {
  weft_graph* graph = NULL;
  weft_task_hooks* hooks = NULL;
  char* text = NULL;
  REFUSED(weft_schedule(NULL, NULL, NULL, NULL), "weft_schedule: `function` is NULL");
  REFUSED(weft_schedule_parallel(1, 1, NULL, NULL, NULL, NULL), "`body`");
  REFUSED(weft_parallel_for(NULL, 1, 1, NULL, NULL), "`body`");
  REFUSED(weft_job_set_priority(NULL, WEFT_PRIORITY_INHERIT), "`priority` is 0");
  REFUSED(weft_stop(2), "`how` is 2");
  REFUSED(weft_thread_slot(NULL), "`slot`");
  REFUSED(weft_resource_create("data", NULL), "`resource`");
  REFUSED(weft_resource_reset(NULL), "`resource`");
  REFUSED(weft_thread_queue_create("main", 0, NULL), "`queue`");
  REFUSED(weft_thread_queue_pump(NULL, NULL), "`queue`");
  REFUSED(weft_thread_queue_pump_for(NULL, 1, NULL), "`queue`");
  REFUSED(weft_thread_queue_serve(NULL), "`queue`");
  REFUSED(weft_thread_queue_stop(NULL), "`queue`");
  REFUSED(weft_group_create(NULL, NULL), "`group`");
  REFUSED(weft_group_cancel(NULL), "`group`");
  REFUSED(weft_group_wait(NULL), "`group`");
  REFUSED(weft_set_thread_name(NULL), "`name`");
  REFUSED(weft_task_hooks_create(NULL, 0, &hooks), "`worker_count` is 0");
  REFUSED(weft_dump_state(NULL), "`text`");
  REFUSED(weft_live_stats(NULL), "`stats`");
  REFUSED(weft_live_stats(&(weft_stats){.size = 3}), "`size` is 3");
  REFUSED(weft_profiler_start(NULL, NULL), "`profiler`");
  REFUSED(weft_profile_text(NULL, WEFT_PROFILE_SUMMARY, &text), "`profile`");

  REFUSED(weft_graph_create(2, &graph), "`edges` is 2");
  REFUSED(weft_graph_add(NULL, do_nothing, NULL, NULL, NULL), "`graph`");
  REFUSED(weft_graph_add_edge(NULL, 0, 0), "`graph`");
  REFUSED(weft_graph_clear(NULL), "`graph`");
  REFUSED(weft_graph_check(NULL), "`graph`");
  REFUSED(weft_graph_run(NULL), "`graph`");
  REFUSED(weft_graph_launch(NULL, NULL, NULL), "`graph`");
  REFUSED(weft_graph_cancel(NULL), "`graph`");
  REFUSED(weft_graph_node_status(NULL, 0), "`graph`");
  REFUSED(weft_graph_to_dot(NULL, &text), "`graph`");
  OK(weft_graph_create(WEFT_EDGES_DERIVED, &graph));
  REFUSED(weft_graph_add(graph, NULL, NULL, NULL, NULL), "`function`");
  REFUSED(weft_graph_add(graph, do_nothing, NULL, NODE(.flags = WEFT_NO_GROUP), NULL), "`flags` is 2");
  REFUSED(weft_graph_add(graph, do_nothing, NULL, NODE(.count = count_one), NULL), "`count`");
  REFUSED(weft_graph_add_parallel(graph, 3, 0, skip_range, NULL, NODE(.count = count_one), NULL),
          "`count` is 3");
  REFUSED(weft_graph_launch(graph, JOB(.cleanup = do_nothing), NULL), "`cleanup`");
  OK(weft_graph_destroy(graph));

  OK(weft_job_wait(NULL));
  OK(weft_job_status(NULL));
  OK(weft_graph_destroy(NULL));
  OK(weft_profiler_stop(NULL, NULL));
}

typedef struct {
  weft_job* own;
  weft_thread_queue* queue;
} Misuse;

static void make_forbidden_calls(void* context) {
  const Misuse* misuse = context;
  weft_thread_queue* queue = NULL;
  GIVES(weft_job_wait(misuse->own), WEFT_ERROR_STATE, "job \"vain\" would wait for itself");
  GIVES(weft_wait_all(), WEFT_ERROR_STATE, "in a job");
  GIVES(weft_stop(WEFT_SHUTDOWN_DRAIN), WEFT_ERROR_STATE, "in a job");
  GIVES(weft_start(NULL), WEFT_ERROR_STATE, "running already");
  GIVES(weft_thread_queue_pump(misuse->queue, NULL), WEFT_ERROR_STATE, "only the thread that made");
  GIVES(weft_thread_queue_create(NULL, 0, &queue), WEFT_ERROR_STATE, "outside any job");
}

static void calls_that_a_job_cannot_make_are_refused(void) {
  Misuse misuse = {NULL, NULL};
  weft_job* gate = start_endless_job();
  OK(weft_thread_queue_create("main", 0, &misuse.queue));
  OK(weft_schedule(make_forbidden_calls, &misuse,
                   JOB(.name = "vain", .flags = WEFT_ALWAYS, .after = &gate, .after_count = 1), &misuse.own));
  weft_job_cancel(gate);
  weft_job_release(gate);
  OK(weft_wait_all());
  OK(finish(misuse.own));
  weft_thread_queue_destroy(misuse.queue);
}

static void work_needs_a_scheduler(void) {
  weft_graph* graph = NULL;
  uint32_t slot = 0;
  OK(weft_graph_create(WEFT_EDGES_DERIVED, &graph));
  GIVES(weft_schedule(do_nothing, NULL, NULL, NULL), WEFT_ERROR_NO_SCHEDULER, "weft_start");
  CHECK(weft_schedule_parallel(1, 1, skip_range, NULL, NULL, NULL) == WEFT_ERROR_NO_SCHEDULER);
  CHECK(weft_parallel_for(NULL, 1, 1, skip_range, NULL) == WEFT_ERROR_NO_SCHEDULER);
  CHECK(weft_graph_run(graph) == WEFT_ERROR_NO_SCHEDULER);
  CHECK(weft_graph_launch(graph, NULL, NULL) == WEFT_ERROR_NO_SCHEDULER);
  CHECK(weft_thread_slot(&slot) == WEFT_ERROR_NO_SCHEDULER);
  CHECK(weft_wait_all() == WEFT_ERROR_NO_SCHEDULER);
  CHECK(weft_stop(WEFT_SHUTDOWN_DRAIN) == WEFT_ERROR_NO_SCHEDULER);
  OK(weft_graph_destroy(graph));
  weft_yield();
  weft_sleep(1);
  weft_zone_end(weft_zone_begin(NULL));
  CHECK(!weft_cancelled() && weft_slot_count() == 0);
}

void test_errors(void) {
  CHECK(strcmp(weft_last_error(), "") == 0);
  work_needs_a_scheduler();
  RUN(bad_job_options_schedule_nothing);
  RUN(older_and_newer_options_work);
  RUN(null_and_unknown_arguments_are_named);
  RUN(calls_that_a_job_cannot_make_are_refused);
  work_needs_a_scheduler();
}
