// Learns a motion from a table of demonstrations, and prints where it ends for the frames of another file.
#include <gausskit/base/error.hpp>
#include <gausskit/imitation/reproduction.hpp>
#include <gausskit/imitation/training.hpp>
#include <gausskit/io/demonstration_table.hpp>
#include <gausskit/io/frames_file.hpp>

int main() {
  using namespace gausskit;
  const DemonstrationSet set = read_demonstrations(
      {.paths = {"data/pick_place/demos.csv"}, .frames = "data/pick_place/frames.csv"}, {});
  const Skill skill = train(set, {}).skill;
  const Reproducer reproducer(skill, {});
  const Situation today = read_situations("data/pick_place/today.json", DecimalMark::Detect)[0];
  const Motion motion = reproducer.reproduce(reproducer.on_clock(reproducer.frames_of(today)));
  const Vector end = motion.curves[0].values.rightCols(1);
  fmt::print("{:.2f} {:.2f} {:.2f}\n", end(0), end(1), end(2));
}
