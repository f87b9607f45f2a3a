// The factors of IS-NTF, and the sums that update them. updates.hpp gives the equations.
#pragma once

#include <array>

#include "sottovoce/core/products.hpp"

namespace sottovoce::ntf {

/// Added to X, so that a cell which no template covers stays finite.
inline constexpr double kModelFloor = 1e-15;

template <class Real, int Sources>
struct Model {
  TensorView<Real> gains;              ///< [channel](source, bin); unused with one source
  MatrixView<Real> templates;          ///< (template, bin)
  MatrixView<Real> activations;        ///< (frame, template)
  std::array<Range, Sources> sources;  ///< the templates that each source owns
  /// [channel](frame, bin): power that is not learned, added to X in the first `known.count`
  /// channels. It needs two sources or more.
  TensorView<const Real> known{{}, 0};

  Model frames_in(Range frames) const {
    return {gains, templates, activations.rows_in(frames), sources, known.rows_in(frames)};
  }
  Model bins_in(Range bins) const {
    return {Sources == 1 ? gains : gains.cols_in(bins), templates.cols_in(bins), activations,
            sources, known.count == 0 ? known : known.cols_in(bins)};
  }
  StridedView<const Real> activations_of(Range rows) const {
    return strided(activations.cols_in(rows).read_only());
  }
};

/// The two sums behind one factor's update, each in that factor's shape.
template <class Real>
struct Statistics {
  MatrixView<Real> numerator;
  MatrixView<Real> denominator;

  Statistics rows_in(Range rows) const {
    return {numerator.rows_in(rows), denominator.rows_in(rows)};
  }
  Statistics cols_in(Range cols) const {
    return {numerator.cols_in(cols), denominator.cols_in(cols)};
  }
  void clear() const {
    numerator.array().setZero();
    denominator.array().setZero();
  }
};

/// Writes S[source], of shape (frame, bin).
template <class Real, int Sources>
void source_power(const Model<Real, Sources>& model, Index source, MatrixView<Real> out) {
  const Range owned = model.sources[source];
  multiply<Write::kAssign, Real>(model.activations_of(owned), model.templates.rows_in(owned), out);
}

}  // namespace sottovoce::ntf
