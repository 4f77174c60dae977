#include "gausskit/base/memory.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "gausskit/base/error.hpp"

namespace gausskit {

void require_memory(double bytes, std::string_view job, std::string_view advice) {
  rlimit address_space{};
  getrlimit(RLIMIT_AS, &address_space);
  const double physical =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  const double usable = 0.8 * std::min(physical, static_cast<double>(address_space.rlim_cur));
  if (bytes > usable) {
    throw Error("{} would need {:.1f} GB of memory and {:.1f} GB is available; {}", job, bytes / 1e9,
                usable / 1e9, advice);
  }
}

Matrix large_matrix(Index rows, Index columns) {
  Matrix matrix(rows, columns);
#ifdef MADV_HUGEPAGE
  constexpr size_t huge_page = size_t{2} << 20;
  void* start = matrix.data();
  size_t bytes = sizeof(double) * matrix.size();
  if (std::align(huge_page, huge_page, start, bytes) != nullptr) madvise(start, bytes, MADV_HUGEPAGE);
#endif
  return matrix;
}

}  // namespace gausskit
