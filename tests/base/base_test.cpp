#include "gausskit/base/parallel.hpp"
#include "gausskit/base/simd.hpp"
#include "gausskit/base/text.hpp"
#include "support/checks.hpp"

namespace gausskit {

TEST_CASE("numbers are read whole and finite") {
  CHECK(parse_number("+1.5e3") == 1500);
  CHECK(parse_number("\u22122") == -2);
  for (const char* text : {"", "1,5", "1 2", "inf", "nan", "0x10", "+-1", "1e999", "12km"})
    CHECK(!parse_number(text));
}

TEST_CASE("names match in any case and Unicode form, and a slip gets a suggestion") {
  const Names names = {"Speed", "d\u00e9bit"};
  CHECK(find_name(names, "DE\u0301BIT") == 1);
  CHECK(!find_name(names, "sped"));
  CHECK(suggest_name(names, "sped") == "did you mean 'Speed'?");
}

TEST_CASE("exp_minus agrees with the C library") {
  double worst = 0;
  for (double x = 0; x < 689; x = 1.001 * x + 1e-4)
    worst = std::max(worst, std::abs(exp_minus(Pack(x)).get(0) / std::exp(-x) - 1));
  CHECK(worst < 5e-16);
  CHECK(exp_minus(Pack(0)).get(0) == 1);
  CHECK(exp_minus(Pack(1e100)).get(0) == 0);
}

TEST_CASE("parallel_for rethrows the error of the first task that fails") {
  const auto task = [](Index i) {
    if (i >= 40) throw Error("task {}", i);
  };
  CHECK_THROWS_WITH(parallel_for(100, task), "task 40");
}

}  // namespace gausskit
