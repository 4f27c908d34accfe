#include "check.h"

typedef struct {
  int n;
  int result;
} Fibonacci;

static void fibonacci(void* context) {
  Fibonacci* call = context;
  call->result = call->n;
  if (call->n < 2) return;
  Fibonacci left = {call->n - 1, 0};
  Fibonacci right = {call->n - 2, 0};
  weft_job* job = NULL;
  OK(weft_schedule(fibonacci, &left, NULL, &job));
  fibonacci(&right);
  OK(finish(job));
  call->result = left.result + right.result;
}

static void jobs_wait_for_jobs(void) {
  Fibonacci call = {16, 0};
  fibonacci(&call);
  CHECK(call.result == 987);
}

typedef struct {
  unsigned* hash;
  unsigned digit;
} Step;

static void mix_in(void* context) {
  const Step* step = context;
  *step->hash = *step->hash * 31 + step->digit;
}

static void a_job_may_replace_the_handle_that_it_follows(void) {
  unsigned hash = 0;
  unsigned expected = 0;
  Step steps[500];
  weft_job* last = NULL;
  for (unsigned i = 0; i < COUNT_OF(steps); ++i) {
    steps[i] = (Step){&hash, i};
    expected = expected * 31 + i;
    weft_job* earlier = last;
    OK(weft_schedule(mix_in, &steps[i], JOB(.after = &last, .after_count = 1), &last));
    weft_job_release(earlier);
  }
  OK(finish(last));
  CHECK(hash == expected);
}

static void declared_data_gives_the_serial_result(void) {
  weft_resource* resource = NULL;
  OK(weft_resource_create("hashes", &resource));
  unsigned hashes[4] = {0};
  unsigned expected[4] = {0};
  Step steps[1000];
  for (unsigned i = 0; i < COUNT_OF(steps); ++i) {
    const unsigned part = i * i / 7 % 4;
    const weft_region region =
        i % 10 == 0 ? (weft_region){resource, 0, 0} : (weft_region){resource, part, part + 1};
    steps[i] = (Step){&hashes[part], i};
    expected[part] = expected[part] * 31 + i;
    OK(weft_schedule(mix_in, &steps[i], JOB(.writes = &region, .write_count = 1), NULL));
  }
  weft_resource_destroy(resource);  // Waits.
  CHECK(memcmp(hashes, expected, sizeof hashes) == 0);
}

static void readers_and_other_parts_do_not_wait(void) {
  weft_resource* resource = NULL;
  OK(weft_resource_create(NULL, &resource));
  const weft_region front = {resource, 0, 10};
  const weft_region back = {resource, 10, 20};
  weft_job* gate = start_endless_job();
  weft_job* jobs[4];
  OK(weft_schedule(
      do_nothing, NULL,
      JOB(.flags = WEFT_ALWAYS, .after = &gate, .after_count = 1, .reads = &front, .read_count = 1),
      &jobs[0]));
  OK(weft_schedule(do_nothing, NULL, JOB(.reads = &front, .read_count = 1), &jobs[1]));
  OK(weft_schedule(do_nothing, NULL, JOB(.writes = &back, .write_count = 1), &jobs[2]));
  OK(weft_schedule(do_nothing, NULL, JOB(.writes = &front, .write_count = 1), &jobs[3]));
  OK(finish(jobs[1]));
  OK(finish(jobs[2]));
  CHECK(weft_job_wait_for(jobs[3], 1000000) == WEFT_PENDING);
  CHECK(weft_job_status(jobs[3]) == WEFT_PENDING);
  weft_job_cancel(gate);
  OK(finish(jobs[3]));
  OK(finish(jobs[0]));
  CHECK(finish(gate) == WEFT_CANCELLED);
  weft_resource_destroy(resource);
}

static void a_failure_skips_dependents_but_not_their_cleanup(void) {
  weft_job* failing = NULL;
  weft_job* skipped = NULL;
  weft_job* always = NULL;
  int skipped_calls = 0;
  int always_calls = 0;
  OK(weft_schedule(fail_for_lack_of_disk, NULL, NULL, &failing));
  OK(weft_schedule(add_one, &skipped_calls, JOB(.after = &failing, .after_count = 1, .cleanup = add_one),
                   &skipped));
  OK(weft_schedule(add_one, &always_calls,
                   JOB(.flags = WEFT_ALWAYS, .after = &failing, .after_count = 1, .cleanup = add_one),
                   &always));
  GIVES(finish(skipped), WEFT_FAILED, "no disk");
  OK(finish(always));
  GIVES(weft_job_status(failing), WEFT_FAILED, "no disk");
  weft_job_release(failing);
  CHECK(skipped_calls == 1 && always_calls == 2);
}

static void spoiled_data_is_skipped_until_it_is_reset(void) {
  weft_region level = {0};
  OK(weft_resource_create("level", &level.resource));
  weft_job* job = NULL;
  OK(weft_schedule(fail_for_lack_of_disk, NULL, JOB(.writes = &level, .write_count = 1), &job));
  CHECK(finish(job) == WEFT_FAILED);
  OK(weft_schedule(do_nothing, NULL, JOB(.reads = &level, .read_count = 1), &job));
  CHECK(finish(job) == WEFT_FAILED);
  CHECK(claim_diagnostics(WEFT_DIAGNOSTIC_SPOILED_RESOURCE) == 1);
  OK(weft_resource_reset(level.resource));
  OK(weft_schedule(do_nothing, NULL, JOB(.reads = &level, .read_count = 1), &job));
  OK(finish(job));
  weft_resource_destroy(level.resource);
}

static void a_failure_that_nobody_sees_is_reported(void) {
  OK(weft_schedule(fail_for_lack_of_disk, NULL, NULL, NULL));
  OK(weft_wait_all());
  CHECK(claim_diagnostics(WEFT_DIAGNOSTIC_LOST_FAILURE) == 1);
}

typedef struct {
  weft_group* group;
  weft_job* member;
  weft_job* outsider;
} Level;

static void load_level(void* context) {
  Level* level = context;
  level->member = start_endless_job();
  OK(weft_schedule(do_nothing, NULL,
                   JOB(.flags = WEFT_ALWAYS | WEFT_NO_GROUP, .after = &level->member, .after_count = 1),
                   &level->outsider));
  GIVES(weft_group_wait(level->group), WEFT_ERROR_STATE, "of which it is a member");
  GIVES(weft_group_destroy(level->group), WEFT_ERROR_STATE, "of which it is a member");
}

static void a_group_reaches_what_its_members_start(void) {
  Level level;
  weft_job* job = NULL;
  OK(weft_group_create("level 3", &level.group));
  OK(weft_schedule(load_level, &level, JOB(.group = level.group), &job));
  OK(finish(job));
  OK(weft_group_cancel(level.group));
  CHECK(weft_group_wait(level.group) == WEFT_CANCELLED);
  CHECK(finish(level.member) == WEFT_CANCELLED);
  OK(finish(level.outsider));

  OK(weft_schedule(fail_for_lack_of_disk, NULL, JOB(.group = level.group), NULL));
  GIVES(weft_group_wait(level.group), WEFT_FAILED, "no disk");
  OK(weft_group_destroy(level.group));
}

// With no workers, nothing runs before the wait.
static void urgent_jobs_go_first(void) {
  static const weft_priority priorities[] = {WEFT_PRIORITY_NORMAL, WEFT_PRIORITY_HIGH,
                                             WEFT_PRIORITY_BACKGROUND, WEFT_PRIORITY_LOW};
  OK(weft_start(OPTIONS(weft_config, .workers = WEFT_NONE)));
  unsigned hash = 0;
  Step steps[COUNT_OF(priorities)];
  for (size_t i = 0; i < COUNT_OF(priorities); ++i) {
    steps[i] = (Step){&hash, (unsigned)priorities[i]};
    OK(weft_schedule(mix_in, &steps[i], JOB(.priority = priorities[i]), NULL));
  }
  OK(weft_wait_all());
  CHECK(hash == ((1 * 31 + 2) * 31 + 3) * 31 + 4);

  weft_job* raised = NULL;
  hash = 0;
  OK(weft_schedule(mix_in, &steps[3], JOB(.priority = WEFT_PRIORITY_LOW), &raised));
  OK(weft_schedule(mix_in, &steps[0], NULL, NULL));
  OK(weft_job_set_priority(raised, WEFT_PRIORITY_HIGH));
  OK(weft_stop(WEFT_SHUTDOWN_DRAIN));
  CHECK(hash == 3 * 31 + 2);

  weft_job_release(weft_job_retain(raised));
  OK(finish(raised));  // It has outlived the scheduler.
}

void test_jobs(void) {
  RUN(jobs_wait_for_jobs);
  RUN(a_job_may_replace_the_handle_that_it_follows);
  RUN(declared_data_gives_the_serial_result);
  RUN(readers_and_other_parts_do_not_wait);
  RUN(a_failure_skips_dependents_but_not_their_cleanup);
  RUN(spoiled_data_is_skipped_until_it_is_reset);
  RUN(a_failure_that_nobody_sees_is_reported);
  RUN(a_group_reaches_what_its_members_start);
  urgent_jobs_go_first();
}
