#include "scheduler/lanes.hpp"

namespace weft::detail {
namespace {

Work* reversed(Work* list) {
  Chain<Work> chain;
  while (Work* const item = list) {
    list = item->next;
    chain.push_front(*item);
  }
  return chain.first;
}

}  // namespace

void JobLane::spill_and_push(Work& job) {
  do {
    Chain<Work> oldest;
    if (deque.take_oldest(lane_batch, [&](Work& older) { oldest.push_front(older); }))
      send(oldest, lane_batch, *this);
  } while (!deque.push(job));
}

std::int64_t JobLane::refill_from(JobLane& source) {
  Work* rest = source.inbox.take_all();
  Chain<Work> batch;  // Oldest first, so that the newest ends up at the owner's end.
  std::int64_t count = 0;
  for (; rest != nullptr && count < lane_batch; ++count) {
    Work& job = *rest;
    rest = job.next;
    batch.push_front(job);
  }
  if (rest != nullptr) source.inbox.put_back(*rest);
  sent_to_inboxes_ += -count;
  while (Work* const job = batch.pop_front()) push(*job);
  return count;
}

std::int64_t ReadyLane::refill_from(ReadyLane& source) {
  Work* rest = source.older_.take_all();
  if (rest == nullptr) rest = reversed(source.newer_.take_all());
  std::int64_t count = 0;
  for (; rest != nullptr && count < lane_batch; ++count) {
    Work* const next = rest->next;  // Read first: once pushed, the fiber may be stolen.
    if (!deque.push(*rest)) break;
    rest = next;
  }
  if (rest != nullptr) source.older_.put_back(*rest);
  sent_to_inboxes_ += -count;
  return count;
}

}  // namespace weft::detail
