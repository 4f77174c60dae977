// Fits a noisy sine, and predicts its top.
#include <gausskit/base/random.hpp>
#include <gausskit/regression/fit.hpp>
#include <gausskit/regression/predictor.hpp>

int main() {
  using namespace gausskit;
  const Vector x = Vector::LinSpaced(60, 0, 6);
  const Vector y = x.array().sin() + 0.1 * Random(1).normals(60).array();
  const Model model =
      fit({.columns = {{"x"}}, .inputs = x, .target = {"y"}, .targets = y, .lines = first_indices(60)}, {})
          .model;
  const Prediction prediction = Predictor(model).predict(Matrix{{1.57}});
  fmt::print("{:.2f} ± {:.2f}\n", prediction.mean()(0), prediction.sd()(0));
}
