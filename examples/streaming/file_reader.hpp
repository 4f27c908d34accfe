// Reads files on a thread of its own, so that no worker ever blocks on the disk.
#pragma once

#include <condition_variable>
#include <deque>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <sstream>
#include <stop_token>
#include <string>
#include <thread>
#include <utility>
#include <weft/weft.hpp>

namespace streaming {

class FileReader {
 public:
  /// The file's bytes. A read that is cancelled before its turn never touches the disk.
  weft::Future<std::string> read(std::filesystem::path path) {
    weft::Promise<std::string> promise;
    weft::Future<std::string> future = promise.get_future();
    const std::lock_guard lock(mutex_);
    requests_.push_back({std::move(path), std::move(promise)});
    arrived_.notify_one();
    return future;
  }

 private:
  struct Request {
    std::filesystem::path path;
    weft::Promise<std::string> promise;
  };

  void serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (arrived_.wait(lock, stop, [this] { return !requests_.empty(); })) {
      Request request = std::move(requests_.front());
      requests_.pop_front();
      lock.unlock();
      answer(std::move(request));
      lock.lock();
    }
  }

  static void answer(Request request) {
    if (request.promise.cancelled()) return;  // Dropping the promise ends its future as cancelled.
    std::ostringstream bytes;
    if (bytes << std::ifstream(request.path, std::ios::binary).rdbuf()) {
      request.promise.set_value(std::move(bytes).str());
    } else {
      request.promise.fail("cannot read " + request.path.string());
    }
  }

  // The standard library's, since a thread in one of weft's waits would run jobs instead of watching for
  // reads.
  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::deque<Request> requests_;
  std::jthread thread_{[this](const std::stop_token& stop) { serve(stop); }};
};

}  // namespace streaming
