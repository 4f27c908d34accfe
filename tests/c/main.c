// usage: c99_tests SUITE
#include <stdio.h>
#include <stdlib.h>

#include "check.h"

static int diagnostics[64];  // By kind.

void check(int holds, const char* condition, const char* file, int line) {
  if (holds) return;
  fprintf(stderr, "%s:%d: failed: %s\nweft_last_error(): %s\n", file, line, condition, weft_last_error());
  abort();
}

static void count_diagnostic(weft_diagnostic_kind kind, int32_t fatal, const char* message, void* counts) {
  fprintf(stderr, "%s: %s\n", fatal ? "fatal" : "warning", message);
  add_one((int*)counts + kind);
}

int claim_diagnostics(weft_diagnostic_kind kind) {
  return __atomic_exchange_n(&diagnostics[kind], 0, __ATOMIC_SEQ_CST);
}

void run_test(void (*test)(void), const char* name) {
  static const int32_t workers[] = {WEFT_NONE, 1, 7};
  for (size_t i = 0; i < COUNT_OF(workers); ++i) {
    fprintf(stderr, "%s, workers = %d\n", name, workers[i]);
    OK(weft_start(OPTIONS(weft_config, .workers = workers[i], .fibers = 16, .stall_timeout_ms = 45000)));
    test();
    OK(weft_stop(WEFT_SHUTDOWN_DRAIN));
    for (size_t kind = 0; kind < COUNT_OF(diagnostics); ++kind) CHECK(LOAD(&diagnostics[kind]) == 0);
  }
}

weft_status finish(weft_job* job) {
  const weft_status status = weft_job_wait(job);
  weft_job_release(job);
  return status;
}

void do_nothing(void* context) { (void)context; }

void add_one(void* number) { ADD((int*)number, 1); }

void fail_for_lack_of_disk(void* context) {
  (void)context;
  weft_fail("no disk");
}

static void sleep_until_cancelled(void* context) {
  (void)context;
  while (!weft_cancelled()) weft_sleep(UINT64_MAX);
}

weft_job* start_endless_job(void) {
  weft_job* job = NULL;
  OK(weft_schedule(sleep_until_cancelled, NULL, JOB(.name = "endless"), &job));
  return job;
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*run)(void);
  } suites[] = {{"errors", test_errors},         {"graphs", test_graphs},
                {"inspection", test_inspection}, {"jobs", test_jobs},
                {"lifetime", test_lifetime},     {"loops", test_loops},
                {"task_hooks", test_task_hooks}, {"thread_queues", test_thread_queues}};
  OK(weft_set_diagnostic_handler(count_diagnostic, diagnostics));
  for (size_t i = 0; i < COUNT_OF(suites); ++i) {
    if (argc != 2 || strcmp(argv[1], suites[i].name) != 0) continue;
    suites[i].run();
    return 0;
  }
  fputs("usage: c99_tests SUITE\n", stderr);
  return 2;
}
