// The header-only solvers, each on a problem small enough to check by eye. They work in the
// caller's arrays, which hold the start and then the result.
#include <cstdio>
#include <sottovoce/batch/gmm.hpp>
#include <sottovoce/batch/ntf.hpp>
#include <sottovoce/batch/pchip.hpp>
#include <sottovoce/batch/semi_bss.hpp>

namespace sv = sottovoce;

/// Row-major data as a view.
template <class T, sv::Index Rows, sv::Index Cols>
sv::MatrixView<T> view(T (&values)[Rows][Cols]) {
  return {values[0], Rows, Cols, Cols};
}

void interpolate() {
  const double knots[] = {0, 1, 2}, curve[1][3] = {{0, 2, 4}}, queries[] = {1.5};
  double values[1][1];
  if (sv::pchip::interpolate<double>({knots, view(curve), queries, view(values)},
                                     sv::pchip::Outside::kHold)) {
    std::printf("PCHIP at 1.5: %.2f\n", values[0][0]);
  }
}

void fit_mixture() {
  const double points[4][1] = {{0}, {2}, {20}, {24}};
  double weights[] = {0.5, 0.5}, means[2][1] = {{5}, {15}}, variances[2][1] = {{9}, {9}};
  sv::gmm::solve<double>(sv::strided(view(points)), {weights, view(means), view(variances)});
  std::printf("GMM means: %.2f %.2f\n", means[0][0], means[1][0]);
}

void factorise() {
  const double power[2][3] = {{1, 2, 3}, {4, 8, 12}};  // (frame, bin)
  double templates[1][3] = {{1, 1, 1}}, activations[2][1] = {{1}, {1}};
  sv::ntf::Problem<double, 1> problem;  // One source: IS-NMF.
  problem.powers = {sv::strided(view(power))};
  problem.templates = view(templates);
  problem.activations = view(activations);
  problem.sources = {sv::Range{0, 1}};
  sv::ntf::solve(problem);
  std::printf("NTF's last cell: %.2f\n", activations[1][0] * templates[0][2]);
}

void cancel() {
  using Complex = std::complex<double>;
  const Complex air[4][1] = {{2}, {-2}, {2}, {2}}, body[4][1] = {{1}, {-1}, {1}, {2}};
  Complex speech[4][1], demixing[1][2];
  sv::semi_bss::solve<double>(
      {sv::strided(view(body)), sv::strided(view(air)), view(speech), view(demixing)});
  std::printf("Semi-BSS's d12: %.1f\n", demixing[0][0].real());
}

int main() {
  interpolate();
  fit_mixture();
  factorise();
  cancel();
}
