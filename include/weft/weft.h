// weft's C interface, in C99. It drives the same scheduler as the C++ one, and a process may use both.
//
// These rules hold throughout.
// - A call that can go wrong returns a weft_status. A negative one is an error: the call did nothing, any
//   pointer that it was to give is NULL, and weft_last_error() says why.
// - Options are a struct whose `size` is set to its sizeof, and in which 0 is every field's default. NULL
//   stands for all the defaults. Fields are only ever added at the end, so built programs keep working.
// - Names and arrays are copied. A name may be NULL.
// - Releasing, freeing or destroying NULL does nothing.
// - Callbacks run on fibers, and may go on on another thread after any wait. They must not longjmp out.
#ifndef WEFT_WEFT_H
#define WEFT_WEFT_H

#include <stddef.h>
#include <stdint.h>

#if defined(WEFT_BUILDING_STATIC)
#define WEFT_C_API
#elif !defined(_WIN32)
#define WEFT_C_API __attribute__((visibility("default")))
#elif defined(WEFT_BUILDING_SHARED)
#define WEFT_C_API __declspec(dllexport)
#elif defined(WEFT_SHARED)
#define WEFT_C_API __declspec(dllimport)
#else
#define WEFT_C_API
#endif

#ifdef __cplusplus
extern "C" {
#endif
// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C.

// ---- Results ----

/// How work ended, or if negative, why a call was refused.
typedef int32_t weft_status;
enum {
  WEFT_OK = 0,         ///< The call succeeded, or the work ran to its end.
  WEFT_PENDING = 1,    ///< The work has not finished.
  WEFT_FAILED = 2,     ///< It called weft_fail(), or something that it depends on did.
  WEFT_CANCELLED = 3,  ///< It was skipped, or stopped on being asked to, or something that it depends on was.

  WEFT_ERROR_ARGUMENT = -1,      ///< An argument or option is NULL, out of range, or too new for the library.
  WEFT_ERROR_NO_SCHEDULER = -2,  ///< No scheduler is running.
  WEFT_ERROR_STATE = -3,         ///< The call cannot be made now, or from here.
  WEFT_ERROR_NO_SLOT = -4,       ///< The thread needs a slot, and all `external_threads` are taken.
  WEFT_ERROR_GRAPH = -5,         ///< The graph has a cycle or lacks an edge.
  WEFT_ERROR_SYSTEM = -6         ///< Memory ran out, a file cannot be written, or a callback threw.
};

/// The text of this thread's latest error or WEFT_FAILED; never NULL. It lasts until the caller's next call
/// that waits or sets another.
WEFT_C_API const char* weft_last_error(void);

/// Frees a text that weft has given through a `char**`.
WEFT_C_API void weft_text_free(char* text);

// ---- The scheduler ----

/// Asks for none in a setting where 0 means the default.
enum { WEFT_NONE = -1 };

/// The scheduler's settings.
typedef struct weft_config {
  size_t size;
  int32_t workers;            ///< Up to 4096, or WEFT_NONE. Default: the cores less one. See WEFT_WORKERS.
  uint32_t external_threads;  ///< Slots for threads that are not workers, up to 4096. Default: 8.
  uint32_t fibers;            ///< Made at the start. Default: 256, or `max_fibers` if that is less.
  uint32_t max_fibers;        ///< The most jobs that can be parked. Default: 16,384, or `fibers` if more.
  size_t stack_size;          ///< Of each fiber, in bytes; at least 16 KB. Default: 512 KB.
  uint32_t max_background;    ///< Background jobs that may run at once. Default: `workers` less one.
  int32_t spin_us;            ///< The longest that an idle thread spins, or WEFT_NONE. Default: it adapts.
  int64_t stall_timeout_ms;   ///< When a hang is reported, or WEFT_NONE for never. Default: 5,000.

  void* context;  ///< For the callbacks below.
  /// Called on each worker, before its first job and after its last.
  void (*on_worker_start)(uint32_t slot, void* context);
  void (*on_worker_stop)(uint32_t slot, void* context);
  /// Where pools, queues and graphs get their memory: both or neither. They are called by one thread at a
  /// time, until the scheduler has stopped and its last job and graph are released. NULL from `allocate` is
  /// fatal.
  void* (*allocate)(size_t size, size_t alignment, void* context);
  void (*deallocate)(void* block, size_t size, size_t alignment, void* context);
} weft_config;

/// What weft_stop() does with unfinished jobs.
typedef int32_t weft_shutdown;
enum { WEFT_SHUTDOWN_DRAIN = 0, WEFT_SHUTDOWN_CANCEL = 1 };

/// Starts the process's one scheduler. The calling thread takes a slot.
WEFT_C_API weft_status weft_start(const weft_config* config);

/// Waits for all jobs, and ends the scheduler that weft_start() made. Jobs that other threads schedule
/// meanwhile end cancelled. Not in a job.
WEFT_C_API weft_status weft_stop(weft_shutdown how);

/// Waits until no job is unfinished. Not in a job.
WEFT_C_API weft_status weft_wait_all(void);

/// The number of workers; 0 if there is no scheduler.
WEFT_C_API uint32_t weft_worker_count(void);

/// Workers plus external threads: the size for an array that is indexed by slot. 0 if there is no scheduler.
WEFT_C_API uint32_t weft_slot_count(void);

/// This thread's slot, which it takes if it has none, and keeps until it exits. Ask again after any wait.
WEFT_C_API weft_status weft_thread_slot(uint32_t* slot);

// ---- Declared data ----

/// Stands for some data. Jobs whose declarations overlap run in the order in which they were scheduled,
/// unless both only read.
typedef struct weft_resource weft_resource;

/// The part of a resource from `begin` up to `end`, in any units. With both 0, the whole of it.
typedef struct weft_region {
  weft_resource* resource;
  size_t begin;
  size_t end;
} weft_region;

/// Makes a resource. It needs no scheduler.
WEFT_C_API weft_status weft_resource_create(const char* name, weft_resource** resource);

/// Waits for the jobs that have declared it, and frees it. If one of them waits for the caller, that is
/// fatal.
WEFT_C_API void weft_resource_destroy(weft_resource* resource);

/// A writer that fails or is cancelled spoils its data, and later users are skipped. This ends that.
WEFT_C_API weft_status weft_resource_reset(weft_resource* resource);

// ---- Thread queues ----

/// Jobs for the thread that made it. They run there, most urgent first, when it pumps or serves the queue,
/// or is in an untimed wait.
typedef struct weft_thread_queue weft_thread_queue;

/// A flag for a queue: its jobs do not run in its thread's waits. That thread then cannot wait for one.
enum { WEFT_NOT_IN_WAITS = 1 };

/// Makes a queue for the calling thread. Not in a job that runs on a fiber.
WEFT_C_API weft_status weft_thread_queue_create(const char* name, uint32_t flags, weft_thread_queue** queue);

/// Cancels the jobs that are meant for it, and frees it.
WEFT_C_API void weft_thread_queue_destroy(weft_thread_queue* queue);

/// Runs the jobs that are ready now. Only on the queue's thread. `jobs_run` may be NULL.
WEFT_C_API weft_status weft_thread_queue_pump(weft_thread_queue* queue, size_t* jobs_run);

/// The same, but after the first it starts no job that is likely to end beyond the budget. With 0, none runs.
WEFT_C_API weft_status weft_thread_queue_pump_for(weft_thread_queue* queue, uint64_t nanoseconds,
                                                  size_t* jobs_run);

/// Runs its jobs as they come, and sleeps in between, until it is stopped, or one of them destroys it. Only
/// on the queue's thread, and not in a job or a loop.
WEFT_C_API weft_status weft_thread_queue_serve(weft_thread_queue* queue);

/// Ends the weft_thread_queue_serve() that is under way, or else the next. Any thread may call it.
WEFT_C_API weft_status weft_thread_queue_stop(weft_thread_queue* queue);

// ---- Groups ----

/// Jobs that are cancelled and waited for as one, such as a level's. Whatever a member starts is a member
/// too.
typedef struct weft_group weft_group;

/// Makes a group. It needs no scheduler.
WEFT_C_API weft_status weft_group_create(const char* name, weft_group** group);

/// Waits for its members, and frees it. Not in a member.
WEFT_C_API weft_status weft_group_destroy(weft_group* group);

/// Cancels each member, and all that join until a wait has returned.
WEFT_C_API weft_status weft_group_cancel(weft_group* group);

/// Waits until no member is unfinished, so that their code may be unloaded. Gives WEFT_FAILED if one has
/// failed since the last wait, or else WEFT_CANCELLED if the group was cancelled. Not in a member.
WEFT_C_API weft_status weft_group_wait(weft_group* group);

// ---- Jobs ----

/// A handle to a job. It may outlive the scheduler, and NULL counts as a job that is done.
typedef struct weft_job weft_job;

/// The work of a job or a node.
typedef void (*weft_function)(void* context);

/// How urgent work is. Only workers run background work.
typedef int32_t weft_priority;
enum {
  WEFT_PRIORITY_INHERIT = 0,  ///< That of whoever starts the work, which outside any job is normal.
  WEFT_PRIORITY_HIGH = 1,
  WEFT_PRIORITY_NORMAL = 2,
  WEFT_PRIORITY_LOW = 3,
  WEFT_PRIORITY_BACKGROUND = 4
};

/// Flags for a job.
enum {
  WEFT_ALWAYS = 1,   ///< It runs whatever its predecessors' outcome. A node may have this one too.
  WEFT_NO_GROUP = 2  ///< Unless it names a group, it is in none.
};

/// The settings of a job.
typedef struct weft_job_options {
  size_t size;
  const char* name;  ///< For diagnostics and profiles.
  weft_priority priority;
  uint32_t flags;
  weft_job* const* after;  ///< It starts after these. If one failed or was cancelled, it ends likewise.
  size_t after_count;
  const weft_region* reads;
  size_t read_count;
  const weft_region* writes;  ///< A writer may read too.
  size_t write_count;
  weft_thread_queue* thread;  ///< If set, it runs on that queue's thread.
  /// Called once with the job's context, before the job counts as finished, whether it ran or was skipped.
  /// Not called if scheduling gives an error. It must not wait.
  weft_function cleanup;
  weft_group* group;  ///< Default: that of whoever schedules it.
} weft_job_options;

/// Submits `function(context)`, and returns at once. Unless `job` is NULL it gets a handle, to be released.
WEFT_C_API weft_status weft_schedule(weft_function function, void* context, const weft_job_options* options,
                                     weft_job** job);

/// Waits until the job has finished, and says how it ended. In a job, this parks the fiber.
WEFT_C_API weft_status weft_job_wait(weft_job* job);

/// The same, but gives WEFT_PENDING if the time runs out first. The thread's queues are not pumped.
WEFT_C_API weft_status weft_job_wait_for(weft_job* job, uint64_t nanoseconds);

/// How the job ended, or WEFT_PENDING. Never waits.
WEFT_C_API weft_status weft_job_status(weft_job* job);

/// Skips the job if it has not started, and otherwise makes weft_cancelled() true in it.
WEFT_C_API void weft_job_cancel(weft_job* job);

/// Changes the priority of a job that has not started. A higher one is also lent to what it waits for.
WEFT_C_API weft_status weft_job_set_priority(weft_job* job, weft_priority priority);

/// Returns `job`, which then needs one more release.
WEFT_C_API weft_job* weft_job_retain(weft_job* job);

/// Gives up a handle. The job goes on.
WEFT_C_API void weft_job_release(weft_job* job);

/// 1 if the calling job has been asked to stop, and else 0. After a 1, it ends cancelled unless it fails.
WEFT_C_API int32_t weft_cancelled(void);

/// Makes the calling job end failed with this text, when it returns. The first failure counts.
WEFT_C_API void weft_fail(const char* why);

/// Lets one other job have a turn first.
WEFT_C_API void weft_yield(void);

/// Parks the job, or blocks a plain thread, for at least this long. Cancelling the job cuts it short.
WEFT_C_API void weft_sleep(uint64_t nanoseconds);

// ---- Loops ----

/// Does the items from `begin` up to `end`, of which there is at least one. `slot` is below
/// weft_slot_count(), and no other thread has it until the body waits. Calls must not wait for each other.
typedef void (*weft_loop_body)(size_t begin, size_t end, uint32_t slot, void* context);

/// Covers the items below `count`, on many threads at once, and returns when all are done. No range has fewer
/// than `min_range` items, unless the whole loop has; with 0, weft balances by itself.
WEFT_C_API weft_status weft_parallel_for(const char* name, size_t count, size_t min_range,
                                         weft_loop_body body, void* context);

/// Submits a job that is such a loop, and returns at once, as weft_schedule() does.
WEFT_C_API weft_status weft_schedule_parallel(size_t count, size_t min_range, weft_loop_body body,
                                              void* context, const weft_job_options* options, weft_job** job);

// ---- Task hooks ----

/// Runs a library's loops, in the form that Box2D 3.0 and 3.1 ask for. Unlike those of
/// weft_schedule_parallel(), they have worker indices below a limit of your choice, and other threads begin
/// them in the order in which they were enqueued. So a task may spin until an earlier one has done something,
/// if the earlier is also finished first. One thread or job at a time may enqueue and finish.
typedef struct weft_task_hooks weft_task_hooks;

/// Does the items from `begin` up to `end`. No other call has the same `worker` index meanwhile.
typedef void weft_task_function(int32_t begin, int32_t end, uint32_t worker, void* context);

/// Makes hooks whose tasks run on at most `worker_count` threads, the caller's among them: 1 to 4096.
WEFT_C_API weft_status weft_task_hooks_create(const char* name, uint32_t worker_count,
                                              weft_task_hooks** hooks);

/// Finishes the tasks that are left, and frees the hooks.
WEFT_C_API void weft_task_hooks_destroy(weft_task_hooks* hooks);

/// Starts a loop, and returns what weft_finish_task() needs. `hooks` is a weft_task_hooks*. No range has
/// fewer than `min_range` items, unless the whole loop has. With no scheduler, it all runs when it is
/// finished. Gives NULL if nothing is left to do: there are no items, `function` is NULL, or `hooks` is and
/// the loop has been run on the spot. The last two set weft_last_error().
WEFT_C_API void* weft_enqueue_task(weft_task_function* function, int32_t count, int32_t min_range,
                                   void* context, void* hooks);

/// Helps with a task, waits for the rest of it, and frees it.
WEFT_C_API void weft_finish_task(void* task, void* hooks);

// ---- Graphs ----

/// Jobs and the order among them, built once and run many times. One thread at a time may change it, and
/// only while it does not run.
typedef struct weft_graph weft_graph;

/// Names a node, until its graph is cleared or destroyed. 0 names none.
typedef uint64_t weft_node;

/// What orders a graph's nodes.
typedef int32_t weft_edges;
enum {
  WEFT_EDGES_DERIVED = 0,  ///< Explicit edges, and declared data in the order in which nodes were added.
  WEFT_EDGES_MANUAL = 1    ///< Explicit edges alone. A conflict that they leave unordered is a problem.
};

/// The settings of a node. They mean what those of a job do.
typedef struct weft_node_options {
  size_t size;
  const char* name;
  weft_priority priority;  ///< Default: the run's.
  uint32_t flags;
  const weft_node* after;
  size_t after_count;
  const weft_region* reads;
  size_t read_count;
  const weft_region* writes;
  size_t write_count;
  weft_thread_queue* thread;
  weft_function cleanup;           ///< Called when the graph is cleared or destroyed.
  size_t (*count)(void* context);  ///< For a loop: gives its count each time that it starts.
} weft_node_options;

/// Makes an empty graph. It needs no scheduler until it runs.
WEFT_C_API weft_status weft_graph_create(weft_edges edges, weft_graph** graph);

/// Waits for the graph's runs, and frees it. Not in one of its own nodes.
WEFT_C_API weft_status weft_graph_destroy(weft_graph* graph);

/// Adds a node that calls `function(context)` in each run. `node` may be NULL.
WEFT_C_API weft_status weft_graph_add(weft_graph* graph, weft_function function, void* context,
                                      const weft_node_options* options, weft_node* node);

/// Adds a node that is a weft_parallel_for(). `count` must be 0 if the options have one.
WEFT_C_API weft_status weft_graph_add_parallel(weft_graph* graph, size_t count, size_t min_range,
                                               weft_loop_body body, void* context,
                                               const weft_node_options* options, weft_node* node);

/// Makes `later` start after `earlier`, and take on its failure or cancellation.
WEFT_C_API weft_status weft_graph_add_edge(weft_graph* graph, weft_node earlier, weft_node later);

/// Removes all nodes, and keeps the memory.
WEFT_C_API weft_status weft_graph_clear(weft_graph* graph);

/// WEFT_ERROR_GRAPH if the graph cannot run. weft_last_error() then has a line for each problem.
WEFT_C_API weft_status weft_graph_check(weft_graph* graph);

/// Runs every node, waits, and gives the worst outcome. A graph with a problem runs nothing, and fails.
WEFT_C_API weft_status weft_graph_run(weft_graph* graph);

/// Schedules a run, as one job that declares what the nodes do. Runs take turns. `cleanup` must be NULL.
WEFT_C_API weft_status weft_graph_launch(weft_graph* graph, const weft_job_options* options, weft_job** job);

/// Cancels the unfinished runs.
WEFT_C_API weft_status weft_graph_cancel(weft_graph* graph);

/// How the node ended in the last run; WEFT_PENDING before the first.
WEFT_C_API weft_status weft_graph_node_status(weft_graph* graph, weft_node node);

/// The graph in Graphviz's language. Free it with weft_text_free().
WEFT_C_API weft_status weft_graph_to_dot(weft_graph* graph, char** text);

// ---- Diagnostics ----

/// What a diagnostic is about. More kinds may follow.
typedef int32_t weft_diagnostic_kind;
enum {
  WEFT_DIAGNOSTIC_OTHER = 0,             ///< Any other misuse, as of the C++ interface.
  WEFT_DIAGNOSTIC_STALL = 1,             ///< Something has waited in a cycle, or while nothing ran.
  WEFT_DIAGNOSTIC_LOST_FAILURE = 2,      ///< Work failed, and nobody ever looked.
  WEFT_DIAGNOSTIC_SPOILED_RESOURCE = 3,  ///< A job was skipped because a writer left its data half made.
  WEFT_DIAGNOSTIC_INVALID_GRAPH = 4,     ///< A graph has a problem, or its run would deadlock.
  WEFT_DIAGNOSTIC_FIBERS_EXHAUSTED = 5,  ///< Jobs cannot start, because `max_fibers` are parked.
  WEFT_DIAGNOSTIC_OUT_OF_MEMORY = 6,     ///< The allocator or the OS refused.
  WEFT_DIAGNOSTIC_RESOURCE_IN_USE = 7    ///< A resource was destroyed by a job that its users wait for.
};

/// Is told of trouble that no call can return. If `fatal` is 1, the process aborts afterwards. It is called
/// on any thread, perhaps on several at once, and must not wait.
typedef void (*weft_diagnostic_handler)(weft_diagnostic_kind kind, int32_t fatal, const char* message,
                                        void* context);

/// Sends diagnostics to `handler`. NULL brings back the default, which prints to stderr.
WEFT_C_API weft_status weft_set_diagnostic_handler(weft_diagnostic_handler handler, void* context);

/// The text of a stall report: who waits, for what, and who holds that. Free it with weft_text_free().
WEFT_C_API weft_status weft_dump_state(char** text);

/// What the scheduler is doing. The figures agree exactly only when it is at rest.
typedef struct weft_stats {
  size_t size;
  uint32_t workers;
  uint32_t sleeping_workers;
  uint32_t fibers;  ///< Made so far.
  uint32_t parked_fibers;
  uint64_t queued;    ///< Runnable work that has not started.
  uint64_t jobs_run;  ///< Since the scheduler started, as are the rest.
  uint64_t steals;
  uint64_t parks;
  uint64_t wakeups;
} weft_stats;

/// Fills in as much as `stats->size` has room for. All is 0 if there is no scheduler.
WEFT_C_API weft_status weft_live_stats(weft_stats* stats);

// ---- The profiler ----

/// A recording that is under way.
typedef struct weft_profiler weft_profiler;

/// A finished recording. It never changes, and needs no scheduler.
typedef struct weft_profile weft_profile;

/// The settings of a profiler.
typedef struct weft_profiler_options {
  size_t size;
  size_t bytes_per_thread;   ///< When that is full, the oldest frames are dropped. Default: 16 MB.
  uint64_t frame_budget_ns;  ///< A longer frame is a hitch, and is kept. Default: none are.
} weft_profiler_options;

/// The ways to read a profile.
typedef int32_t weft_profile_format;
enum {
  WEFT_PROFILE_SUMMARY = 0,  ///< Plain text: frame times, waits, the critical path, and advice.
  WEFT_PROFILE_TRACE = 1,    ///< Chrome trace JSON.
  WEFT_PROFILE_REPORT = 2    ///< One self-contained HTML page.
};

/// Starts recording all jobs, waits and zones of the process.
WEFT_C_API weft_status weft_profiler_start(const weft_profiler_options* options, weft_profiler** profiler);

/// Ends a frame and begins the next. Any thread may call it. With NULL it does nothing.
WEFT_C_API void weft_profiler_mark_frame(weft_profiler* profiler);

/// Gives the newest frames, to be destroyed, while the recording goes on.
WEFT_C_API weft_status weft_profiler_snapshot(weft_profiler* profiler, weft_profile** profile);

/// Gives the oldest hitch that has been kept, with the frames around it, to be destroyed; or NULL if there is
/// none. The slowest 8 are kept. One is ready once two more frames have been marked.
WEFT_C_API weft_status weft_profiler_take_hitch(weft_profiler* profiler, weft_profile** profile);

/// Stops and frees the profiler. Unless `profile` is NULL, it gets the recording, to be destroyed.
WEFT_C_API weft_status weft_profiler_stop(weft_profiler* profiler, weft_profile** profile);

/// The profile as text. Free it with weft_text_free().
WEFT_C_API weft_status weft_profile_text(const weft_profile* profile, weft_profile_format format,
                                         char** text);

/// Writes the profile to a file, whose path is in UTF-8.
WEFT_C_API weft_status weft_profile_save(const weft_profile* profile, weft_profile_format format,
                                         const char* path);

/// Frees a profile.
WEFT_C_API void weft_profile_destroy(weft_profile* profile);

/// A named span in a profile and in Tracy. It may cross a wait.
typedef struct weft_zone weft_zone;

/// Begins a zone. Each distinct name is kept for good.
WEFT_C_API weft_zone* weft_zone_begin(const char* name);

/// Begins a zone whose time is not work, such as a wait for the display.
WEFT_C_API weft_zone* weft_idle_zone_begin(const char* name);

/// Ends it, in the same job. Zones end in the reverse order of their beginning.
WEFT_C_API void weft_zone_end(weft_zone* zone);

/// Names the calling thread in every profile from now on.
WEFT_C_API weft_status weft_set_thread_name(const char* name);

// NOLINTEND(modernize-use-using, readability-identifier-naming)
#ifdef __cplusplus
}
#endif

#endif  // WEFT_WEFT_H
