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
    Bundle* const bundle = bundles_.try_take();
    bundle != nullptr ? spill_into(*bundle) : spill_linked();
  } while (!deque.push(job));
}

// Both of these do nothing if a thief has made room meanwhile.
void JobLane::spill_into(Bundle& bundle) {
  Work** place = bundle.jobs.data();
  if (deque.take_oldest(lane_batch, [&](Work& job) { *place++ = &job; })) {
    send({&bundle, &bundle}, lane_batch, *this);
  } else {
    bundles_.put(bundle);
  }
}

void JobLane::spill_linked() {
  Chain<Work> oldest;
  if (deque.take_oldest(lane_batch, [&](Work& job) { oldest.push_front(job); }))
    send(oldest, lane_batch, *this);
}

void JobLane::unpack(Bundle& bundle) {
  for (Work* const job : bundle.jobs) {
    platform::prefetch_to_write(job);
    push(*job);
  }
  bundles_.put(bundle);
}

std::int64_t JobLane::refill_from(JobLane& source) {
  Work* rest = source.inbox.take_all();
  Chain<Work> batch;  // Oldest first, so that the newest ends up at the owner's end.
  std::int64_t count = 0;
  while (rest != nullptr && count < lane_batch) {
    Work& item = *std::exchange(rest, rest->next);
    batch.push_front(item);
    count += Bundle::from(item) != nullptr ? lane_batch : 1;
  }
  if (rest != nullptr) source.inbox.put_back(*rest);
  sent_to_inboxes_ += -count;
  while (Work* const item = batch.pop_front()) {
    Bundle* const bundle = Bundle::from(*item);
    bundle != nullptr ? unpack(*bundle) : push(*item);
  }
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
