// What a step can do.
#pragma once

#include "stress/step.hpp"

namespace weft::stress {

// fork_join.cpp. In these, jobs wait only for their own children.
void use_scope(Step& step);
void use_join(Step& step);
void use_loop(Step& step);
void use_algorithms(Step& step);
void use_raw_jobs(Step& step);
void use_handle(Step& step);

// trouble.cpp
void fail_a_scope(Step& step);
void cancel_a_scope(Step& step);
void cancel_a_sleeper(Step& step);
void throw_from_a_loop(Step& step);
void wait_while_handling_an_exception(Step& step);
void wait_with_other_rounding(Step& step);

// dependencies.cpp
void use_handle_dag(Step& step);
void use_graph_dag(Step& step);
void use_declared_data(Step& step);

// futures.cpp
void use_promise(Step& step);
void use_combinators(Step& step);
void use_coroutines(Step& step);

// waits.cpp
void use_mutex(Step& step);
void use_shared_mutex(Step& step);
void use_semaphore(Step& step);
void use_condition_variable(Step& step);
void use_event(Step& step);
void use_counter(Step& step);
void use_park(Step& step);
void give_way(Step& step);

// streaming.cpp
void use_group(Step& step);
void cancel_a_group(Step& step);
void use_channel(Step& step);
void await_locks(Step& step);
void use_timeout(Step& step);
void use_overlapped_frames(Step& step);

// threads.cpp
void use_background(Step& step);
void stay_on_thread(Step& step);
void use_per_thread(Step& step);
void look_inside(Step& step);
void detach_jobs(Step& step);
void use_thread_queue(Step& step);  // Only on a thread's own stack.

}  // namespace weft::stress
