#include "gausskit/base/parallel.hpp"

#include <omp.h>
#ifdef __SSE2__
#include <xmmintrin.h>
#endif

#include <algorithm>
#include <atomic>
#include <exception>

namespace gausskit {
namespace {

/// Covariances of distant points underflow, and x86 handles subnormal numbers up to 100 times slower.
class FlushSubnormals {
#ifdef __SSE2__
 public:
  FlushSubnormals() { _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON); }
  ~FlushSubnormals() { _MM_SET_FLUSH_ZERO_MODE(before_); }

 private:
  unsigned before_ = _MM_GET_FLUSH_ZERO_MODE();
#endif
};

}  // namespace

void set_thread_count(int count) { omp_set_num_threads(count); }
int thread_count() { return omp_get_max_threads(); }

void parallel_for(Index count, const std::function<void(Index)>& task) {
  if (count <= 1 || thread_count() == 1 || omp_in_parallel() != 0) {
    [[maybe_unused]] const FlushSubnormals flush;
    for (Index i = 0; i < count; ++i) task(i);
    return;
  }
  std::atomic<Index> first_failed = count;
  std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic)
  for (Index i = 0; i < count; ++i) {
    if (i > first_failed) continue;
    [[maybe_unused]] const FlushSubnormals flush;
    try {
      task(i);
    } catch (...) {
#pragma omp critical
      if (i < first_failed) {
        first_failed = i;
        failure = std::current_exception();
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void parallel_blocks(Index count, Index width, const std::function<void(Index, Index)>& task) {
  parallel_for(block_count(count, width),
               [&](Index block) { task(block * width, std::min(width, count - block * width)); });
}

}  // namespace gausskit
