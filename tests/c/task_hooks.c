// The hooks, driven as a step of Box2D 3.0 or 3.1 drives them.
#include "check.h"

// The types of b2TaskCallback, b2EnqueueTaskCallback and b2FinishTaskCallback.
typedef void TaskCallback(int begin, int end, uint32_t worker, void* context);
typedef void* EnqueueCallback(TaskCallback* task, int count, int min_range, void* context, void* hooks);
typedef void FinishCallback(void* task, void* hooks);

static EnqueueCallback* const enqueue = weft_enqueue_task;
static FinishCallback* const finish_task = weft_finish_task;

#define MAX_WORKERS 32
#define MIN_RANGE 64

typedef struct {
  weft_task_hooks* hooks;
  uint32_t worker_count;
  int worker_users[MAX_WORKERS];
  int bodies[1000];
  int body_count;
  int steps_solved;
  int steps_begun;
  int rebuilds;
} World;

static void collide(int begin, int end, uint32_t worker, void* context) {
  World* world = context;
  CHECK(begin < end && (end - begin >= MIN_RANGE || end - begin == world->body_count));
  CHECK(worker < world->worker_count && ADD(&world->worker_users[worker], 1) == 1);
  for (int i = begin; i < end; ++i) ++world->bodies[i];
  ADD(&world->worker_users[worker], -1);
}

static void rebuild(int begin, int end, uint32_t worker, void* world) {
  (void)worker;
  ((World*)world)->rebuilds += end - begin;
}

static void lead_solver(int begin, int end, uint32_t worker, void* world) {
  (void)begin, (void)end, (void)worker;
  add_one(&((World*)world)->steps_solved);
}

// It keeps its thread until the first of the solver's tasks has run.
static void follow_solver(int begin, int end, uint32_t worker, void* context) {
  (void)begin, (void)end, (void)worker;
  World* world = context;
  while (LOAD(&world->steps_solved) != world->steps_begun) continue;
}

static void step(World* world) {
  ++world->steps_begun;
  void* const tree = enqueue(rebuild, 1, 1, world, world->hooks);
  finish_task(enqueue(collide, world->body_count, MIN_RANGE, world, world->hooks), world->hooks);
  void* solvers[MAX_WORKERS];
  for (uint32_t i = 0; i < world->worker_count; ++i)
    solvers[i] = enqueue(i == 0 ? lead_solver : follow_solver, 1, 1, world, world->hooks);
  finish_task(tree, world->hooks);
  for (uint32_t i = 0; i < world->worker_count; ++i) finish_task(solvers[i], world->hooks);
}

static void simulate(void* context) {
  const int steps = 20;
  World* world = context;
  OK(weft_task_hooks_create("physics", world->worker_count, &world->hooks));
  for (int i = 0; i < steps; ++i) step(world);
  weft_task_hooks_destroy(world->hooks);
  CHECK(world->rebuilds == steps && world->steps_solved == steps);
  for (int i = 0; i < world->body_count; ++i) CHECK(world->bodies[i] == steps);
}

static void a_world_steps_with_more_or_fewer_workers_than_threads(void) {
  simulate(&(World){.worker_count = 1, .body_count = 1000});
  simulate(&(World){.worker_count = 3, .body_count = 127});
  simulate(&(World){.worker_count = 4, .body_count = 0});
  simulate(&(World){.worker_count = MAX_WORKERS, .body_count = 1000});
}

static void worlds_step_in_jobs_at_once(void) {
  World worlds[WEFT_PRIORITY_BACKGROUND];
  for (int i = 0; i < WEFT_PRIORITY_BACKGROUND; ++i) {
    worlds[i] = (World){.worker_count = 8, .body_count = 63 + 300 * i};
    OK(weft_schedule(simulate, &worlds[i], JOB(.priority = WEFT_PRIORITY_HIGH + i), NULL));
  }
  OK(weft_wait_all());
}

static void a_task_starts_before_it_is_finished(void) {
  if (weft_worker_count() == 0) return;
  World world = {0};
  OK(weft_task_hooks_create(NULL, 2, &world.hooks));
  void* const task = enqueue(lead_solver, 1, 1, &world, world.hooks);
  while (LOAD(&world.steps_solved) == 0) continue;
  finish_task(task, world.hooks);
  weft_task_hooks_destroy(world.hooks);
  CHECK(world.steps_solved == 1);
}

static void no_task_is_lost(void) {
  World world = {0};
  OK(weft_task_hooks_create(NULL, 4, &world.hooks));
  CHECK(enqueue(rebuild, INT32_MAX - 1, INT32_MAX, &world, world.hooks) != NULL);
  weft_task_hooks_destroy(world.hooks);
  CHECK(enqueue(rebuild, 1, 1, &world, NULL) == NULL && strstr(weft_last_error(), "`hooks` is NULL"));
  CHECK(world.rebuilds == INT32_MAX);
}

void test_task_hooks(void) {
  RUN(a_world_steps_with_more_or_fewer_workers_than_threads);
  RUN(worlds_step_in_jobs_at_once);
  RUN(a_task_starts_before_it_is_finished);
  RUN(no_task_is_lost);
  a_world_steps_with_more_or_fewer_workers_than_threads();  // With no scheduler.
}
