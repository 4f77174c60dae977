// libFuzzer's entry point. FUZZED_PARSER names the parser; anything but an Error is a finding.
#include <sys/mman.h>
#include <unistd.h>

#include "gausskit/base/text.hpp"
#include "gausskit/imitation/reproduction.hpp"
#include "gausskit/io/demonstration_table.hpp"
#include "gausskit/io/frames_file.hpp"
#include "gausskit/io/gp_model_file.hpp"
#include "gausskit/io/model_file.hpp"
#include "gausskit/io/ply_file.hpp"
#include "gausskit/io/problem_file.hpp"
#include "gausskit/io/skill_file.hpp"
#include "gausskit/io/table/reader.hpp"
#include "gausskit/io/training_table.hpp"
#include "gausskit/regression/kernels/blocks.hpp"
#include "gausskit/regression/predictor.hpp"

namespace gausskit {
namespace {

std::string as_file(std::string_view bytes) {
  static const int file = memfd_create("input", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, bytes.data(), bytes.size(), 0) < 0) std::abort();
  return fmt::format("/proc/self/fd/{}", file);
}

void attempt(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error&) {  // A refusal is what bad input should get.
  }
}

void fuzz_table(const std::string& text) {
  const std::string path = as_file(text);
  attempt([&] {
    select_training_data(TableReader(path).read_all(), {.skip_missing = text.size() % 2 == 0}, {});
  });
  attempt([&] { read_path_table(path, Isometry3d::Identity(), DecimalMark::Detect); });
  attempt([&] { read_demonstrations({.paths = {path}}, {}); });
}

void fuzz_kernel(const std::string& text) {
  const Columns columns = {{"a"}, {"b c"}, {"d", ColumnKind::Category, {"x", "y"}}};
  attempt([&] { Mean(text, columns).known(Matrix::Ones(2, 3)); });
  std::optional<Kernel> kernel;
  attempt([&] { kernel.emplace(parse_kernel(text), columns); });
  if (!kernel) return;
  kernel_diagonal(*kernel, Matrix::Ones(2, 3));
  if (Kernel(parse_kernel(kernel->to_string(columns)), columns).values() != kernel->values()) std::abort();
}

/// With its checksum made right, so that mutations get past it.
void fuzz_model(const std::string& text) {
  Json body = parse_json(text, "model");
  if (!body.is_object()) return;
  const bool is_skill = body.contains("frames");
  const std::string path =
      as_file(format_model({is_skill ? "gausskit-tpgmm" : "gausskit-gp", 1, ""}, std::move(body)));
  if (!is_skill) {
    for (const Model& model : read_gp_models(path)) Predictor(model).predict(model.data.inputs.topRows(1));
    return;
  }
  const Skill skill = read_skill(path);
  const Reproducer reproducer(skill, {.steps = 3});
  static const Situation today = read_situations("data/pick_place/today.json", DecimalMark::Detect)[0];
  reproducer.reproduce(reproducer.on_clock(reproducer.frames_of(today)));
}

void fuzz_frames(const std::string& text) {
  for (const Situation& situation : read_situations(as_file(text), DecimalMark::Detect)) {
    for (const Frame& frame : situation.frames) frame.at(0.5);
  }
}

void fuzz_problem(const std::string& text) {
  if (text.find("file") != std::string::npos || text.find("\\u") != std::string::npos)
    return;  // It would read other files.
  static const auto robot =
      std::make_shared<const Robot>(read_robot("data/planning/planar3.urdf", std::nullopt, {}).robot);
  const std::string path = as_file(text);
  attempt([&] { read_problems({path}, {}); });
  attempt([&] { read_problems({path}, {.robot = robot}); });
  attempt([&] { read_robot(path, std::nullopt, {}); });
  attempt([&] { read_ply_vertices(path); });
}

/// The CSV library allocates this much for each file, which AddressSanitizer takes 15 ms to mark.
std::array<char, 3 << 24> line_buffer;
bool line_buffer_taken = false;

}  // namespace
}  // namespace gausskit

void* operator new[](size_t size) {
  using namespace gausskit;
  return size == line_buffer.size() && !std::exchange(line_buffer_taken, true) ? line_buffer.data() :
                                                                               operator new(size);
}

void operator delete[](void* memory) noexcept {
  using namespace gausskit;
  if (memory != line_buffer.data()) return operator delete(memory);
  line_buffer_taken = false;
}

void operator delete[](void* memory, size_t /*size*/) noexcept { operator delete[](memory); }

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace gausskit;
  static const char* const name = std::getenv("FUZZED_PARSER");
  static const auto parser =
      std::array{
          fuzz_table, fuzz_kernel, fuzz_model, fuzz_frames,
          fuzz_problem}[require_name({"table", "kernel", "model", "frames", "problem"},
                                     name == nullptr ? "" : name, "FUZZED_PARSER: there is no parser")];
  attempt([&] { parser({data, size}); });
  return 0;
}
