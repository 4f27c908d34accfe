// The C library's mutexes, condition variables and semaphores, each as a futex in its first word.
#include <pthread.h>
#include <semaphore.h>

#include <cerrno>
#include <climits>
#include <cstdint>
#include <utility>

#include "manycore/model/caches.hpp"
#include "manycore/model/cores.hpp"

namespace machine {
namespace {

enum MutexState : std::uint32_t { unlocked, locked, contended };

std::uint32_t& word_of(void* object) { return *static_cast<std::uint32_t*>(object); }

std::uint32_t& updated_word_of(void* object, Site site) {
  update(object, site);
  return word_of(object);
}

bool try_lock(pthread_mutex_t* mutex, Site site) {
  if (updated_word_of(mutex, site) != unlocked) return false;
  word_of(mutex) = locked;
  return true;
}

int signal_waiters(pthread_cond_t* condition, int most) {
  ++word_of(condition);
  wake(condition, most);
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

int pthread_mutex_trylock(pthread_mutex_t* mutex) noexcept {
  return try_lock(mutex, __builtin_return_address(0)) ? 0 : EBUSY;
}

int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  const Site site = __builtin_return_address(0);
  if (try_lock(mutex, site)) return 0;
  while (std::exchange(updated_word_of(mutex, site), contended) != unlocked) wait(mutex, contended);
  return 0;
}

int pthread_mutex_unlock(pthread_mutex_t* mutex) noexcept {
  if (std::exchange(updated_word_of(mutex, __builtin_return_address(0)), unlocked) == contended)
    wake(mutex, 1);
  return 0;
}

int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  const std::uint32_t round = word_of(condition);
  pthread_mutex_unlock(mutex);
  wait(condition, round);
  return pthread_mutex_lock(mutex);
}

int pthread_cond_signal(pthread_cond_t* condition) noexcept { return signal_waiters(condition, 1); }
int pthread_cond_broadcast(pthread_cond_t* condition) noexcept { return signal_waiters(condition, INT_MAX); }

int sem_init(sem_t* semaphore, int /*is_shared*/, unsigned value) noexcept {
  word_of(semaphore) = value;
  return 0;
}

int sem_post(sem_t* semaphore) noexcept {
  ++updated_word_of(semaphore, __builtin_return_address(0));
  wake(semaphore, 1);
  return 0;
}

int sem_wait(sem_t* semaphore) {
  while (updated_word_of(semaphore, __builtin_return_address(0)) == 0) wait(semaphore, 0);
  --word_of(semaphore);
  return 0;
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace machine
