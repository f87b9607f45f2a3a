// The sums of IS-NMF for a caller that visits a few rows of V at a time and needs 1/X for itself,
// as ILRMA does. At its low ranks the tiles of ntf.hpp would cost more than the arithmetic, so
// nothing here but 1/X leaves the registers. Models, statistics and `apply` are those of ntf.hpp.
#pragma once

#include "sottovoce/ntf/updates.hpp"

namespace sottovoce::ntf {

namespace detail {

/// Calls `use(row, col, precisions)` with 1/X for a few rows of one vector.
template <class Real, class Use>
EIGEN_ALWAYS_INLINE void with_precisions(const Model<Real, 1> model, const Use& use) {
  in_blocks<kBlockRows>(model.activations.rows, [&](Index first, auto rows) {
    for (Index col = 0; col < model.templates.cols; col += kLanes<Real>) {
      constexpr int kRows = decltype(rows)::value;
      Vector<Real> x[kRows];
      SOTTOVOCE_UNROLL
      for (int r = 0; r < kRows; ++r) x[r].setConstant(Real(kModelFloor));
      for (Index k = 0; k < model.templates.rows; ++k) {
        const Vector<Real> w = load(&model.templates(k, col));
        SOTTOVOCE_UNROLL
        for (int r = 0; r < kRows; ++r) x[r] += model.activations(first + r, k) * w;
      }
      SOTTOVOCE_UNROLL
      for (int r = 1; r < kRows; r += 2) {  // One division serves two rows.
        const Vector<Real> both = (x[r - 1] * x[r]).inverse();
        const Vector<Real> second = both * x[r - 1];
        x[r - 1] = both * x[r];
        x[r] = second;
      }
      if (kRows % 2 == 1) x[kRows - 1] = x[kRows - 1].inverse();
      use(first, col, x);
    }
  });
}

}  // namespace detail

/// Writes 1/X.
template <class Real>
EIGEN_DONT_INLINE SOTTOVOCE_FLATTEN void write_precision(const Model<Real, 1>& model,
                                                         const MatrixView<Real> out) {
  detail::with_precisions(model, [=](Index first, Index col, const auto& precisions) {
    for (const Vector<Real>& precision : precisions) store(&out(first++, col), precision);
  });
}

/// As `accumulate_activations`, from the `precision` that `write_precision` gave.
template <class Real>
EIGEN_DONT_INLINE SOTTOVOCE_FLATTEN void accumulate_row_activations(
    MatrixView<const Real> power, MatrixView<const Real> precision, const Model<Real, 1>& model,
    const Statistics<Real>& stats) {
  for (Index row = 0; row < model.activations.rows; ++row) {
    in_blocks<4>(model.templates.rows, [&](Index first, auto count) {
      constexpr int kCount = decltype(count)::value;
      Vector<Real> numerator[kCount];
      Vector<Real> denominator[kCount];
      SOTTOVOCE_UNROLL
      for (int k = 0; k < kCount; ++k) numerator[k] = denominator[k] = Vector<Real>::Zero();
      for (Index col = 0; col < power.cols; col += kLanes<Real>) {
        const Vector<Real> below = load(&precision(row, col));
        const Vector<Real> above = load(&power(row, col)) * below * below;
        SOTTOVOCE_UNROLL
        for (int k = 0; k < kCount; ++k) {
          const Vector<Real> w = load(&model.templates(first + k, col));
          numerator[k] += w * above;
          denominator[k] += w * below;
        }
      }
      SOTTOVOCE_UNROLL
      for (int k = 0; k < kCount; ++k) {
        stats.numerator(row, first + k) += numerator[k].sum();
        stats.denominator(row, first + k) += denominator[k].sum();
      }
    });
  }
}

/// As `accumulate_templates`.
template <class Real>
EIGEN_DONT_INLINE SOTTOVOCE_FLATTEN void accumulate_row_templates(
    const MatrixView<const Real> power, const Model<Real, 1> model, const Statistics<Real> stats) {
  detail::with_precisions(model, [=](Index first, Index col, const auto& below) {
    constexpr int kRows = std::extent_v<std::remove_reference_t<decltype(below)>>;
    Vector<Real> above[kRows];
    SOTTOVOCE_UNROLL
    for (int r = 0; r < kRows; ++r) above[r] = load(&power(first + r, col)) * below[r] * below[r];
    for (Index k = 0; k < model.templates.rows; ++k) {
      Vector<Real> numerator = load(&stats.numerator(k, col));
      Vector<Real> denominator = load(&stats.denominator(k, col));
      SOTTOVOCE_UNROLL
      for (int r = 0; r < kRows; ++r) {
        numerator += model.activations(first + r, k) * above[r];
        denominator += model.activations(first + r, k) * below[r];
      }
      store(&stats.numerator(k, col), numerator);
      store(&stats.denominator(k, col), denominator);
    }
  });
}

}  // namespace sottovoce::ntf
