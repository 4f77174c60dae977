#pragma once

#include <functional>

#include "gausskit/base/types.hpp"

namespace gausskit {

void set_thread_count(int count);
int thread_count();

/// While it lives, the caller's work stays on one thread if that is `small`: starting and waking others
/// would take some milliseconds.
class SerialIf {
 public:
  explicit SerialIf(bool small) {
    if (small) set_thread_count(1);
  }
  SerialIf(const SerialIf&) = delete;
  ~SerialIf() { set_thread_count(before_); }

 private:
  int before_ = thread_count();
};

/// Runs task(0) ... task(count - 1), taken in that order by whichever thread is free.
/// Callers cut work into tasks without regard to the thread count and sum results in task order,
/// so that every count gives the same bits. A call from inside a task runs serially.
/// If tasks throw, the exception of the first of them is rethrown.
void parallel_for(Index count, const std::function<void(Index)>& task);

/// Runs task(first, size) over consecutive blocks of at most `width` items.
void parallel_blocks(Index count, Index width, const std::function<void(Index, Index)>& task);

}  // namespace gausskit
