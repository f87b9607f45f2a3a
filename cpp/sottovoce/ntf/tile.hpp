// The element-wise heart of IS-NTF: comparing the model with the data on one cache-sized tile.
#pragma once

#include "sottovoce/core/log_sum.hpp"
#include "sottovoce/ntf/model.hpp"

namespace sottovoce::ntf::detail {

template <class Real, int Sources>
struct Tile {
  TensorView<const Real> powers;
  Model<Real, Sources> model;
  Real* scratch;

  Index frames() const { return powers.front.rows; }
  Index bins() const { return powers.front.cols; }

  /// Where `weigh` leaves Σ_c a V/X² and Σ_c a/X for one source, each of shape (frame, bin).
  Statistics<Real> weights(Index source) const {
    Real* first = scratch + 2 * source * frames() * bins();
    return {{first, frames(), bins(), bins()},
            {first + frames() * bins(), frames(), bins(), bins()}};
  }
};

/// The processor cannot foresee that the next block of registers lies to the right of this one.
template <class Real>
EIGEN_ALWAYS_INLINE void prefetch(MatrixView<const Real> power, Index frame, Index bin) {
  fetch_for_later(&power(frame, bin) + kBlockVectors * kLanes<Real>);
}

/// Σ V/X - log(V/X) - 1, or no work at all if it is not `Wanted`.
template <class Real, bool Wanted>
struct Divergence {
  /// Ratios come in pairs because the product of two is always in range, and halves the work.
  EIGEN_ALWAYS_INLINE void add(const Vector<Real>& ratio, const Vector<Real>& other) {
    if constexpr (!Wanted) return;
    excess += ratio + other - Real(2);
    logs.add(ratio * other);
  }
  EIGEN_ALWAYS_INLINE void add(const Vector<Real>& ratio) { add(ratio, Vector<Real>::Ones()); }
  EIGEN_ALWAYS_INLINE void carry() {
    if constexpr (Wanted) logs.carry();
  }
  EIGEN_ALWAYS_INLINE double total() const { return Wanted ? excess.sum() - logs.total() : 0; }

  Vector<Real> excess = Vector<Real>::Zero();
  LogSum<Real> logs;
};

/// With one source X is a single product, so it becomes V/X² and 1/X without leaving registers.
template <class Real, bool WithLoss>
struct WeighInRegisters {
  using Vec = Vector<Real>;

  EIGEN_ALWAYS_INLINE Vec start(Index frame, Index bin) const {
    prefetch(tile.powers.front, frame, bin);
    return Vec::Constant(Real(kModelFloor));
  }

  template <int Rows, int Vectors>
  EIGEN_ALWAYS_INLINE void operator()(Index first_frame, Index first_bin, Vec (&x)[Rows][Vectors]) {
    Vec previous = Vec::Ones();
    SOTTOVOCE_UNROLL
    for (int cell = 0; cell < Rows * Vectors; ++cell) {
      const Index frame = first_frame + cell / Vectors;
      const Index bin = first_bin + Index{cell % Vectors} * kLanes<Real>;
      const Vec precision = x[cell / Vectors][cell % Vectors].inverse();
      const Vec ratio = load(&tile.powers.front(frame, bin)) * precision;
      store(&tile.weights(0).numerator(frame, bin), ratio * precision);
      store(&tile.weights(0).denominator(frame, bin), precision);
      if (cell % 2 == 1) loss.add(ratio, previous);
      previous = ratio;
    }
    if (Rows * Vectors % 2 == 1) loss.add(previous);
    loss.carry();
  }

  Tile<Real, 1> tile;
  Divergence<Real, WithLoss> loss;
};

/// Fills `tile.weights`, and returns the tile's divergence if `WithLoss`.
template <bool WithLoss, class Real>
EIGEN_DONT_INLINE SOTTOVOCE_FLATTEN double weigh(const Tile<Real, 1>& tile) {
  WeighInRegisters<Real, WithLoss> finish{tile, {}};
  const Range owned = tile.model.sources[0];
  multiply_into<Real>(tile.model.activations_of(owned), tile.model.templates.rows_in(owned),
                      finish);
  return finish.loss.total();
}

/// Stores a product, and spends the time that it takes on fetching the data.
template <class Real>
struct StoreAndFetch : sottovoce::detail::Store<Write::kAssign, Real> {
  EIGEN_ALWAYS_INLINE Vector<Real> start(Index frame, Index bin) const {
    prefetch(power, frame, bin);
    return Vector<Real>::Zero();
  }

  MatrixView<const Real> power;
};

/// One vector of bins in one channel, as several sources explain it.
template <class Real, int Sources>
struct Mixture {
  using Vec = Vector<Real>;

  /// Each S waits where that source's last weight will go.
  EIGEN_DONT_INLINE SOTTOVOCE_FLATTEN static void prepare(const Tile<Real, Sources>& tile) {
    for (Index i = 0; i < Sources; ++i) {
      const Range owned = tile.model.sources[i];
      StoreAndFetch<Real> finish{{tile.weights(i).denominator}, tile.powers[i % tile.powers.count]};
      multiply_into<Real>(tile.model.activations_of(owned), tile.model.templates.rows_in(owned),
                          finish);
    }
  }

  EIGEN_ALWAYS_INLINE Mixture(const Tile<Real, Sources>& tile, Index channel, Index frame,
                              Index bin) {
    Vec x = Vec::Constant(Real(kModelFloor));
    if (channel < tile.model.known.count) x += load(&tile.model.known[channel](frame, bin));
    SOTTOVOCE_UNROLL
    for (int i = 0; i < Sources; ++i) {
      gain[i] = load(&tile.model.gains[channel](i, bin));
      source[i] = load(&tile.weights(i).denominator(frame, bin));
      x += gain[i] * source[i];
    }
    precision = x.inverse();
    ratio = load(&tile.powers[channel](frame, bin)) * precision;
  }

  Vec gain[Sources];    ///< a
  Vec source[Sources];  ///< S
  Vec precision;        ///< 1/X
  Vec ratio;            ///< V/X
};

/// Σ by V/X² and Σ by/X for each source, in registers.
template <class Real, int Sources>
struct Sums {
  using Vec = Vector<Real>;

  EIGEN_ALWAYS_INLINE Sums() {
    SOTTOVOCE_UNROLL
    for (int i = 0; i < Sources; ++i) numerator[i] = denominator[i] = Vec::Zero();
  }

  EIGEN_ALWAYS_INLINE void add(const Mixture<Real, Sources>& cell, const Vec (&by)[Sources]) {
    const Vec weight = cell.ratio * cell.precision;
    SOTTOVOCE_UNROLL
    for (int i = 0; i < Sources; ++i) {
      numerator[i] += by[i] * weight;
      denominator[i] += by[i] * cell.precision;
    }
  }

  Vec numerator[Sources];
  Vec denominator[Sources];
};

/// `Channels` is the number of channels, or 0 to read it from the tile.
template <bool WithLoss, int Channels, class Real, int Sources>
EIGEN_DONT_INLINE SOTTOVOCE_FLATTEN double sum_over_channels(const Tile<Real, Sources> tile) {
  Divergence<Real, WithLoss> loss;
  for (Index frame = 0; frame < tile.frames(); ++frame) {
    for (Index bin = 0; bin < tile.bins(); bin += kLanes<Real>) {
      Sums<Real, Sources> sums;
      for (Index channel = 0; channel < (Channels > 0 ? Channels : tile.powers.count); ++channel) {
        const Mixture<Real, Sources> cell(tile, channel, frame, bin);
        sums.add(cell, cell.gain);
        loss.add(cell.ratio);
      }
      SOTTOVOCE_UNROLL
      for (int i = 0; i < Sources; ++i) {
        store(&tile.weights(i).numerator(frame, bin), sums.numerator[i]);
        store(&tile.weights(i).denominator(frame, bin), sums.denominator[i]);
      }
      loss.carry();
    }
  }
  return loss.total();
}

template <bool WithLoss, class Real, int Sources>
double weigh(const Tile<Real, Sources>& tile) {
  Mixture<Real, Sources>::prepare(tile);
  return tile.powers.count == 2 ? sum_over_channels<WithLoss, 2>(tile)
                                : sum_over_channels<WithLoss, 0>(tile);
}

/// Adds Σ_τ S V/X² and Σ_τ S/X to row `channel × Sources + source` of `stats`.
template <bool WithLoss, class Real, int Sources>
EIGEN_DONT_INLINE SOTTOVOCE_FLATTEN double sum_over_frames(const Tile<Real, Sources> tile,
                                                           const Statistics<Real> stats) {
  Divergence<Real, WithLoss> loss;
  for (Index channel = 0; channel < tile.powers.count; ++channel) {
    for (Index bin = 0; bin < tile.bins(); bin += kLanes<Real>) {
      Sums<Real, Sources> sums;
      for (Index frame = 0; frame < tile.frames(); ++frame) {
        const Mixture<Real, Sources> cell(tile, channel, frame, bin);
        sums.add(cell, cell.source);
        loss.add(cell.ratio);
      }
      SOTTOVOCE_UNROLL
      for (int i = 0; i < Sources; ++i) {
        Real* numerator = &stats.numerator(channel * Sources + i, bin);
        Real* denominator = &stats.denominator(channel * Sources + i, bin);
        store(numerator, load(numerator) + sums.numerator[i]);
        store(denominator, load(denominator) + sums.denominator[i]);
      }
      loss.carry();
    }
  }
  return loss.total();
}

}  // namespace sottovoce::ntf::detail
