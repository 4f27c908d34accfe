// What checks are written with.
#pragma once

#include <cstdint>
#include <string_view>

#include "checker.hpp"
#include "platform/address_wait.hpp"
#include "weft/detail/atomic.hpp"

namespace model {

/// Registers a check. The part of `name` before its dot is the CTest test that runs it.
struct Check {
  Check(std::string_view name, Search how, void (*body)());
};

/// A user's data. An access that the code under test fails to order is a data race.
class Plain {
 public:
  int get(Site site = Site::current()) const {
    read_plain(location_, site);
    return value_;
  }
  void add(int amount, Site site = Site::current()) {
    write_plain(location_, site);
    value_ += amount;
  }

 private:
  int value_ = 0;
  mutable Location location_;
};

/// Blocks an OS thread until it is opened. A signal that never comes is a deadlock.
class Gate {
 public:
  void open() {
    is_open_ = 1;
    wake(&is_open_, true);
  }
  void pass() const {
    while (is_open_ == 0) weft::detail::platform::wait_on_address(is_open_, 0);
  }

 private:
  weft::detail::Atomic<std::uint32_t> is_open_;
};

}  // namespace model
