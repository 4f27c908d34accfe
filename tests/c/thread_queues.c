#include "check.h"

static void note_slot(void* slot) { OK(weft_thread_slot(slot)); }

static void queue_jobs_run_on_their_thread(void) {
  weft_thread_queue* queue = NULL;
  OK(weft_thread_queue_create("main", 0, &queue));
  uint32_t own = 0;
  uint32_t slots[3] = {UINT32_MAX, UINT32_MAX, UINT32_MAX};
  size_t jobs_run = 0;
  weft_job* job = NULL;
  OK(weft_thread_slot(&own));
  OK(weft_schedule(note_slot, &slots[0], JOB(.thread = queue), NULL));
  OK(weft_thread_queue_pump(queue, &jobs_run));
  OK(weft_schedule(note_slot, &slots[1], JOB(.thread = queue), &job));
  OK(finish(job));
  OK(weft_schedule(note_slot, &slots[2], JOB(.thread = queue), &job));
  weft_thread_queue_destroy(queue);
  CHECK(finish(job) == WEFT_CANCELLED);
  CHECK(jobs_run == 1 && slots[0] == own && slots[1] == own && slots[2] == UINT32_MAX);
}

static void take_a_millisecond(void* calls) {
  weft_sleep(1000000);
  add_one(calls);
}

static void a_budget_is_kept_and_waits_run_nothing(void) {
  weft_thread_queue* queue = NULL;
  weft_job* last = NULL;
  weft_job* other = NULL;
  int calls = 0;
  size_t jobs_run = 0;
  GIVES(weft_thread_queue_create("render", 2, &queue), WEFT_ERROR_ARGUMENT, "`flags` is 2");
  OK(weft_thread_queue_create("render", WEFT_NOT_IN_WAITS, &queue));
  for (int i = 0; i < 3; ++i)
    OK(weft_schedule(take_a_millisecond, &calls, JOB(.thread = queue), i == 2 ? &last : NULL));
  OK(weft_schedule(do_nothing, NULL, NULL, &other));
  OK(finish(other));
  GIVES(weft_job_wait(last), WEFT_ERROR_STATE, "WEFT_NOT_IN_WAITS");
  CHECK(calls == 0);
  OK(weft_thread_queue_pump_for(queue, 1000, &jobs_run));
  CHECK(jobs_run == 1 && calls == 1);
  OK(weft_thread_queue_pump_for(queue, UINT64_MAX, &jobs_run));
  CHECK(jobs_run == 2 && calls == 3);
  OK(finish(last));
  weft_thread_queue_destroy(queue);
}

static void stop_queue(void* queue) { OK(weft_thread_queue_stop(queue)); }

static void destroy_own_queue(void* queue) {
  GIVES(weft_thread_queue_serve(queue), WEFT_ERROR_STATE, "in a job");
  weft_thread_queue_destroy(queue);
}

static void a_queue_is_served_until_it_is_stopped(void) {
  weft_thread_queue* queue = NULL;
  int calls = 0;
  OK(weft_thread_queue_create("render", WEFT_NOT_IN_WAITS, &queue));
  stop_queue(queue);
  OK(weft_thread_queue_serve(queue));
  for (int round = 1; round <= 3; ++round) {
    weft_job* job = NULL;
    OK(weft_schedule(add_one, &calls, JOB(.thread = queue), &job));
    OK(weft_schedule(stop_queue, queue, JOB(.after = &job, .after_count = 1), NULL));
    weft_job_release(job);
    OK(weft_thread_queue_serve(queue));
    CHECK(calls == round);
  }
  OK(weft_schedule(destroy_own_queue, queue, JOB(.thread = queue), NULL));
  OK(weft_thread_queue_serve(queue));
}

void test_thread_queues(void) {
  RUN(queue_jobs_run_on_their_thread);
  RUN(a_budget_is_kept_and_waits_run_nothing);
  RUN(a_queue_is_served_until_it_is_stopped);
}
