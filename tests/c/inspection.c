#include <stdio.h>

#include "check.h"

static void yield_in_a_zone(void* context) {
  (void)context;
  weft_zone* const zone = weft_zone_begin("decode");
  weft_yield();
  weft_zone_end(zone);
}

static int profile_has(const weft_profile* profile, weft_profile_format format, const char* words) {
  char* text = NULL;
  OK(weft_profile_text(profile, format, &text));
  const int found = strstr(text, words) != NULL;
  weft_text_free(text);
  return found;
}

static void a_profile_keeps_names_from_a_reused_buffer(void) {
  weft_profiler* profiler = NULL;
  weft_profile* profile = NULL;
  char name[16];
  OK(weft_profiler_start(OPTIONS(weft_profiler_options, .bytes_per_thread = 1 << 20), &profiler));
  for (int frame = 0; frame < 3; ++frame) {
    snprintf(name, sizeof name, "tile %d", frame);
    OK(weft_schedule(yield_in_a_zone, NULL, JOB(.name = name), NULL));
    memset(name, 0, sizeof name);
    OK(weft_wait_all());
    weft_profiler_mark_frame(profiler);
  }
  OK(weft_profiler_stop(profiler, &profile));
  CHECK(profile_has(profile, WEFT_PROFILE_TRACE, "\"tile 0\"") &&
        profile_has(profile, WEFT_PROFILE_TRACE, "\"tile 2\""));
  CHECK(profile_has(profile, WEFT_PROFILE_TRACE, "\"decode\""));
  CHECK(profile_has(profile, WEFT_PROFILE_SUMMARY, "3 frames"));
  CHECK(profile_has(profile, WEFT_PROFILE_REPORT, "<script"));
  weft_profile_destroy(profile);
}

static void a_running_profiler_gives_snapshots_and_hitches(void) {
  weft_profiler* profiler = NULL;
  weft_profile* profile = NULL;
  OK(weft_set_thread_name("game thread"));
  OK(weft_profiler_start(OPTIONS(weft_profiler_options, .frame_budget_ns = 1), &profiler));
  OK(weft_profiler_take_hitch(profiler, &profile));
  CHECK(profile == NULL);
  for (int frame = 0; frame < 12; ++frame) {
    weft_zone* const zone = weft_idle_zone_begin("vsync");
    weft_sleep(1000);
    weft_zone_end(zone);
    weft_profiler_mark_frame(profiler);
  }
  OK(weft_profiler_snapshot(profiler, &profile));
  CHECK(profile_has(profile, WEFT_PROFILE_TRACE, "game thread"));
  weft_profile_destroy(profile);
  int hitches = 0;
  for (; weft_profiler_take_hitch(profiler, &profile) == WEFT_OK && profile != NULL; ++hitches) {
    CHECK(profile_has(profile, WEFT_PROFILE_TRACE, "vsync"));
    weft_profile_destroy(profile);
  }
  CHECK(hitches >= 1 && hitches <= 8);
  OK(weft_profiler_stop(profiler, NULL));
}

static void a_profile_is_saved(void) {
  const char* const path = "c_tests_trace.json";
  weft_profiler* profiler = NULL;
  weft_profile* profile = NULL;
  OK(weft_profiler_start(NULL, &profiler));
  OK(weft_profiler_stop(profiler, &profile));
  OK(weft_profile_save(profile, WEFT_PROFILE_TRACE, path));
  FILE* const file = fopen(path, "rb");
  CHECK(file != NULL && fgetc(file) == '{' && fclose(file) == 0 && remove(path) == 0);
  GIVES(weft_profile_save(profile, WEFT_PROFILE_TRACE, "no/such/folder"), WEFT_ERROR_SYSTEM,
        "no/such/folder");
  GIVES(weft_profile_save(profile, 3, path), WEFT_ERROR_ARGUMENT, "`format` is 3");
  GIVES(weft_profile_save(profile, WEFT_PROFILE_TRACE, NULL), WEFT_ERROR_ARGUMENT, "`path`");
  weft_profile_destroy(profile);
}

static void a_sleeping_job_shows_in_the_state(void) {
  weft_job* job = start_endless_job();
  weft_stats stats = {.size = sizeof stats};
  for (int is_shown = 0; !is_shown;) {
    char* text = NULL;
    CHECK(weft_job_wait_for(job, 1000000) == WEFT_PENDING);
    OK(weft_dump_state(&text));
    OK(weft_live_stats(&stats));
    is_shown = strstr(text, "endless") != NULL && stats.parked_fibers == 1;
    weft_text_free(text);
  }
  weft_job_cancel(job);
  CHECK(finish(job) == WEFT_CANCELLED);
}

static void wait_for_job(void* job) { CHECK(weft_job_wait(job) == WEFT_CANCELLED); }

static void a_stall_reaches_the_handler(void) {
  weft_thread_queue* never_pumped = NULL;
  weft_job* stuck = NULL;
  OK(weft_start(OPTIONS(weft_config, .workers = 1, .stall_timeout_ms = 20)));
  OK(weft_thread_queue_create("never pumped", 0, &never_pumped));
  OK(weft_schedule(do_nothing, NULL, JOB(.thread = never_pumped), &stuck));
  OK(weft_schedule(wait_for_job, stuck, NULL, NULL));
  while (claim_diagnostics(WEFT_DIAGNOSTIC_STALL) == 0) continue;
  weft_thread_queue_destroy(never_pumped);
  OK(weft_stop(WEFT_SHUTDOWN_DRAIN));
  weft_job_release(stuck);
}

void test_inspection(void) {
  RUN(a_profile_keeps_names_from_a_reused_buffer);
  RUN(a_running_profiler_gives_snapshots_and_hitches);
  RUN(a_sleeping_job_shows_in_the_state);
  a_profile_is_saved();
  a_stall_reaches_the_handler();
}
