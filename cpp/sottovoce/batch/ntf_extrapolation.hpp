// What extrapolated IS-NTF remembers: its last steps, and the way back from one that went too far.
#pragma once

#include "sottovoce/batch/ntf_steps.hpp"

namespace sottovoce::ntf {

template <class Real, int Sources>
class Extrapolation {
 public:
  Extrapolation(Factors<Real, Sources>& factors, const Frozen& frozen)
      : factors_(factors), frozen_(frozen), kept_(factors), steps_(factors) {
    steps_.fill(1);
    scales_.setOnes(factors.activations.matrix().cols);
  }

  /// For `Steps::extrapolate_with`.
  Model<Real, Sources> steps() { return steps_.model(); }

  void keep() {
    // A template and its activations can overshoot in opposite directions for ever, at no cost in
    // divergence, until one overflows. So each template is held at the size that it had.
    const Model<Real, Sources> model = factors_.model();
    for (Index k = 0; k < model.templates.rows; ++k) {
      const Real scale =
          model.templates.array().row(k).sum() / kept_.templates.matrix().array().row(k).sum();
      scales_[k] = std::isnormal(scale) && !frozen_.templates[k] ? scale : 1;
      model.templates.array().row(k) /= scales_[k];
    }
    model.activations.array().rowwise() *= scales_;
    kept_ = factors_;
  }

  void undo() {
    factors_ = kept_;
    steps_.fill(1);
  }

 private:
  Factors<Real, Sources>& factors_;
  const Frozen& frozen_;
  Factors<Real, Sources> kept_;
  Factors<Real, Sources> steps_;
  Eigen::Array<Real, 1, Eigen::Dynamic> scales_;
};

}  // namespace sottovoce::ntf
