// A test harness in C99. Each test runs under a scheduler with no worker, with one, and with seven.
#ifndef WEFT_TESTS_CHECK_H
#define WEFT_TESTS_CHECK_H

#include <string.h>
#include <weft/weft.h>

#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])
#define OPTIONS(type, ...) (&(type){.size = sizeof(type), __VA_ARGS__})
#define JOB(...) OPTIONS(weft_job_options, __VA_ARGS__)
#define NODE(...) OPTIONS(weft_node_options, __VA_ARGS__)

// C99 has no atomics of its own.
#define LOAD(place) __atomic_load_n(place, __ATOMIC_SEQ_CST)
#define ADD(place, amount) __atomic_add_fetch(place, amount, __ATOMIC_SEQ_CST)

#define CHECK(condition) check((condition), #condition, __FILE__, __LINE__)
#define OK(call) CHECK((call) == WEFT_OK)
/// The call must give this status, with a message that has these words in it.
#define GIVES(call, status, words) CHECK((call) == (status) && strstr(weft_last_error(), words) != NULL)

void check(int holds, const char* condition, const char* file, int line);

/// Fails on a diagnostic that `test` does not claim.
#define RUN(test) run_test(test, #test)
void run_test(void (*test)(void), const char* name);

/// How many diagnostics of this kind have come since the last call.
int claim_diagnostics(weft_diagnostic_kind kind);

/// Waits for the job, releases it, and gives its status.
weft_status finish(weft_job* job);

void do_nothing(void* context);
void add_one(void* number);  ///< To an int, atomically.
void fail_for_lack_of_disk(void* context);

/// Schedules a job that does not end before it is cancelled.
weft_job* start_endless_job(void);

void test_errors(void);
void test_graphs(void);
void test_inspection(void);
void test_jobs(void);
void test_lifetime(void);
void test_loops(void);
void test_task_hooks(void);
void test_thread_queues(void);

#endif
