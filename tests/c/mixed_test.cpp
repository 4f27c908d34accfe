// The C interface in a C++ program: under its scheduler, with its threads, and with callbacks that throw.
#include <weft/weft.h>

#include <stdexcept>
#include <thread>

#include "support/fixture.hpp"

namespace weft::test {
namespace {

WEFT_SUITE(CFromCpp);

void skip_range(size_t, size_t, uint32_t, void*) {}

TEST_P(CFromCpp, SharesTheSchedulerButDoesNotOwnIt) {
  EXPECT_EQ(weft_start(nullptr), WEFT_ERROR_STATE);
  EXPECT_EQ(weft_stop(WEFT_SHUTDOWN_DRAIN), WEFT_ERROR_STATE);
  EXPECT_TRUE(mentions(weft_last_error(), {"not made by weft_start"}));

  int number = 0;
  const auto call_back = [](void* out) { schedule([out] { *static_cast<int*>(out) = 7; }).wait(); };
  EXPECT_EQ(weft_schedule(call_back, &number, nullptr, nullptr), WEFT_OK);
  wait_all();
  EXPECT_EQ(number, 7);
}

TEST_P(CFromCpp, EachThreadHasItsOwnMessage) {
  weft_thread_queue* queue = nullptr;
  ASSERT_EQ(weft_thread_queue_create("main", 0, &queue), WEFT_OK);
  EXPECT_EQ(weft_thread_slot(nullptr), WEFT_ERROR_ARGUMENT);
  std::thread([&] {
    EXPECT_STREQ(weft_last_error(), "");
    EXPECT_EQ(weft_thread_queue_pump(queue, nullptr), WEFT_ERROR_STATE);
  }).join();
  EXPECT_STREQ(weft_last_error(), "weft_thread_slot: `slot` is NULL.");
  weft_thread_queue_destroy(queue);
}

TEST_P(CFromCpp, AThreadWithNoSlotIsRefusedOnlyWhatNeedsOne) {
  Config one_slot = config();
  one_slot.external_threads = 1;
  restart(one_slot);
  const weft_status waiting = GetParam() == 0 ? WEFT_ERROR_NO_SLOT : WEFT_OK;
  std::thread([&] {
    uint32_t slot = 0;
    weft_job* job = nullptr;
    EXPECT_EQ(weft_thread_slot(&slot), WEFT_ERROR_NO_SLOT);
    EXPECT_TRUE(mentions(weft_last_error(), {"external_threads"}));
    EXPECT_EQ(weft_schedule_parallel(100, 1, skip_range, nullptr, nullptr, &job), WEFT_OK);
    EXPECT_EQ(weft_job_wait(job), waiting);
    EXPECT_EQ(weft_parallel_for(nullptr, 100, 1, skip_range, nullptr), waiting);
    EXPECT_EQ(weft_wait_all(), waiting);
    weft_job_release(job);
  }).join();
}

#if WEFT_EXCEPTIONS
TEST_P(CFromCpp, NoExceptionComesOut) {
  const auto throwing = [](void*) { throw std::runtime_error("from a job"); };
  weft_job* job = nullptr;
  ASSERT_EQ(weft_schedule(throwing, nullptr, nullptr, &job), WEFT_OK);
  EXPECT_EQ(weft_job_wait(job), WEFT_FAILED);
  EXPECT_STREQ(weft_last_error(), "from a job");
  weft_job_release(job);

  const auto throwing_range = [](size_t, size_t, uint32_t, void*) {
    throw std::runtime_error("from a loop");
  };
  EXPECT_EQ(weft_parallel_for(nullptr, 1000, 1, throwing_range, nullptr), WEFT_ERROR_SYSTEM);
  EXPECT_STREQ(weft_last_error(), "weft_parallel_for: from a loop");

  weft_graph* graph = nullptr;
  ASSERT_EQ(weft_graph_create(WEFT_EDGES_DERIVED, &graph), WEFT_OK);
  EXPECT_EQ(weft_graph_add_parallel(graph, 1000, 1, throwing_range, nullptr, nullptr, nullptr), WEFT_OK);
  EXPECT_EQ(weft_graph_run(graph), WEFT_FAILED);
  EXPECT_STREQ(weft_last_error(), "from a loop");
  EXPECT_EQ(weft_graph_destroy(graph), WEFT_OK);
}
#endif

}  // namespace
}  // namespace weft::test
