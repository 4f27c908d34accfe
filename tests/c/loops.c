#include "check.h"

typedef struct {
  size_t count;
  size_t min_range;
  int slot_users[64];
  unsigned char visits[20000];
} Coverage;

static void visit(size_t begin, size_t end, uint32_t slot, void* context) {
  Coverage* loop = context;
  CHECK(begin < end && end <= loop->count);
  CHECK(end - begin >= loop->min_range || end - begin == loop->count);
  CHECK(slot < weft_slot_count() && ADD(&loop->slot_users[slot], 1) == 1);
  for (size_t i = begin; i < end; ++i) ++loop->visits[i];
  ADD(&loop->slot_users[slot], -1);
}

static void each_item_is_visited_once_in_long_enough_ranges(void) {
  static const size_t counts[] = {0, 1, 7, 64, 65, 127, 1000, 19999};
  static const size_t min_ranges[] = {0, 1, 2, 64, 999, SIZE_MAX};
  static Coverage loop;
  for (size_t i = 0; i < COUNT_OF(counts) * COUNT_OF(min_ranges); ++i) {
    loop = (Coverage){.count = counts[i % COUNT_OF(counts)], .min_range = min_ranges[i / COUNT_OF(counts)]};
    weft_job* job = NULL;
    OK(weft_parallel_for("now", loop.count, loop.min_range, visit, &loop));
    OK(weft_schedule_parallel(loop.count, loop.min_range, visit, &loop, NULL, &job));
    OK(finish(job));
    for (size_t item = 0; item < COUNT_OF(loop.visits); ++item)
      CHECK(loop.visits[item] == (item < loop.count ? 2 : 0));
  }
}

static void add_length(size_t begin, size_t end, uint32_t slot, void* total) {
  (void)slot;
  ADD((size_t*)total, end - begin);
}

static void the_longest_loop_is_covered(void) {
  size_t total = 0;
  OK(weft_parallel_for(NULL, SIZE_MAX, SIZE_MAX / 1000, add_length, &total));
  CHECK(total == SIZE_MAX);
}

static void meet_another(size_t begin, size_t end, uint32_t slot, void* arrived) {
  (void)begin, (void)end, (void)slot;
  add_one(arrived);
  while (LOAD((int*)arrived) < 2) continue;
}

static void a_scheduled_loop_spreads_with_nobody_waiting(void) {
  if (weft_worker_count() < 2) return;
  int arrived = 0;
  weft_job* job = NULL;
  OK(weft_schedule_parallel(2, 1, meet_another, &arrived, NULL, &job));
  while (weft_job_status(job) == WEFT_PENDING) continue;
  OK(finish(job));
  CHECK(arrived == 2);
}

static void fail_at_item_50(size_t begin, size_t end, uint32_t slot, void* context) {
  (void)slot;
  if (begin <= 50 && 50 < end) fail_for_lack_of_disk(context);
}

static void a_range_fails_its_job(void) {
  int cleanups = 0;
  weft_job* job = NULL;
  OK(weft_schedule_parallel(100, 1, fail_at_item_50, &cleanups, JOB(.cleanup = add_one), &job));
  GIVES(finish(job), WEFT_FAILED, "no disk");
  CHECK(cleanups == 1);
}

void test_loops(void) {
  RUN(each_item_is_visited_once_in_long_enough_ranges);
  RUN(the_longest_loop_is_covered);
  RUN(a_scheduled_loop_spreads_with_nobody_waiting);
  RUN(a_range_fails_its_job);
}
