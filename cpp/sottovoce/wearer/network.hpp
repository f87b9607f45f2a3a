// The causal network that finds the wearer. It allocates nothing.
//
//   features ─ embed ─┬─ group ─ + context across groups ─ + frame LSTM ─ group LSTM ─ ungroup ─┐
//                     └──────────────────────────── skip ───────────────────────────────────── + ─▶
//
// Nearly all its work is shared by the bands or the groups, so few weights serve many products.
#pragma once

#include "sottovoce/core/products.hpp"
#include "sottovoce/wearer/weights.hpp"

namespace sottovoce::wearer {

/// Everything is from 0 to 1. With p and c as in `Observation`, the voice in the primary channel is
/// gain (p + blend (c - p)).
struct Verdict {
  Row body_share;  ///< the voice's share of the body channel's power
  Row air_share;
  Row gain;
  Row blend;
  float voice;  ///< the probability that the wearer is speaking
};

namespace detail {

template <int Rows, int Cols>
using Matrix = Eigen::Array<float, Rows, Cols, Eigen::RowMajor>;

template <int Rows, int Cols>
MatrixView<const float> view(const float (&values)[Rows][Cols]) {
  return {values[0], Rows, Cols, Cols};
}

/// Reads a matrix's rows as `Rows` rows.
template <int Rows, class Values>
MatrixView<const float> rows(const Values& values) {
  constexpr Index kCols = Values::SizeAtCompileTime / Rows;
  return {values.data(), Rows, kCols, kCols};
}

enum class Activation : bool { kNone, kRelu };

/// Starts each sum from `from`, whose stride is 0 if it is one row, and stores it in `to`.
template <Activation Last>
struct Finish {
  EIGEN_ALWAYS_INLINE Vector<float> start(Index row, Index col) const {
    return load(&from(row, col));
  }

  template <int Rows, int Vectors>
  EIGEN_ALWAYS_INLINE void operator()(Index row, Index col, Vector<float> (&sums)[Rows][Vectors]) {
    SOTTOVOCE_UNROLL
    for (int r = 0; r < Rows; ++r) {
      SOTTOVOCE_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        if constexpr (Last == Activation::kRelu) sums[r][v] = sums[r][v].max(0.0F);
        store(&to(row + r, col + Index{v} * kLanes<float>), sums[r][v]);
      }
    }
  }

  MatrixView<const float> from;
  MatrixView<float> to;
};

template <int Rows, int Vectors, Activation Last>
EIGEN_DONT_INLINE SOTTOVOCE_FLATTEN void affine_blocks(StridedView<const float> left,
                                                       MatrixView<const float> right,
                                                       Finish<Last> finish) {
  for (Index col = 0; col < right.cols; col += Index{Vectors} * kLanes<float>) {
    for (Index row = 0; row < left.rows; row += Rows) {
      sottovoce::detail::multiply_block<Rows, Vectors, float>(left, right, row, col, finish);
    }
  }
}

/// The most vectors, up to `most`, that divide a row.
constexpr int block_vectors(int cols, int most) {
  while (cols % (most * kLanes<float>) != 0) --most;
  return most;
}

/// out = Last(start + left right), where `out` is read as `Rows` rows.
template <Activation Last, int Rows, class Out>
void affine(MatrixView<const float> start, StridedView<const float> left,
            MatrixView<const float> right, Out& out) {
  constexpr int kCols = Out::SizeAtCompileTime / Rows;
  constexpr int kMost = Rows == 1                              ? 8
                        : kRegisters == 16                     ? 3
                        : kLanes<float> == 1 && kCols % 6 == 0 ? 6
                                                               : 4;
  if (start.rows == 1) start.stride = 0;
  affine_blocks<std::min(Rows, kBlockRows), block_vectors(kCols, kMost)>(
      left, right, Finish<Last>{start, {out.data(), Rows, kCols, kCols}});
}

template <Activation Last, int Rows, class Layer, class In, class Out>
void dense(const Layer& layer, const In& in, Out& out) {
  affine<Last, Rows>(view(layer.biases), strided(rows<Rows>(in)), view(layer.weights), out);
}

EIGEN_DONT_INLINE inline void apply_tanh(float* values, Index count) {
  Eigen::Map<Eigen::ArrayXf> array(values, count);
  if constexpr (kLanes<float> > 1) {
    array = array.tanh();
  } else {
    // Lambert's continued fraction is good to 1e-5, in 60 % of the instructions of Eigen's scalar.
    for (float& x : array) {
      const float s = x * x;
      const float odd = 34459425.0F + s * (4729725 + s * (135135 + s * (990 + s)));
      const float even = 34459425.0F + s * (16216200 + s * (945945 + s * (13860 + s * 45)));
      x = s > 39.6F ? std::copysign(1.0F, x) : x * odd / even;
    }
  }
}

/// The logistic function of 2x, given tanh x.
template <class Values>
auto logistic(const Values& tanh) {
  return 0.5F + 0.5F * tanh;
}

/// Long short-term memory, for each of `Rows` rows. The gates are logistic functions of twice their
/// sums, so that one pass of tanh serves them all.
template <int Rows, int Size>
struct Lstm {
  Matrix<Rows, Size> cell, output;

  template <class Layer, class In>
  void step(const Layer& layer, const In& in, Matrix<Rows, 4 * Size>& gates) {
    const MatrixView<const float> weights = view(layer.weights), input = rows<Rows>(in);
    affine<Activation::kNone, Rows>(view(layer.biases), strided(input),
                                    weights.rows_in({0, input.cols}), gates);
    affine<Activation::kNone, Rows>(rows<Rows>(gates), strided(rows<Rows>(output)),
                                    weights.rows_in({input.cols, Size}), gates);
    apply_tanh(gates.data(), gates.size());
    const auto gate = [&](int which) { return gates.template middleCols<Size>(which * Size); };
    cell = logistic(gate(1)) * cell + logistic(gate(0)) * gate(2);
    cell = cell.max(-kLargestCell).min(kLargestCell);
    output = cell;
    apply_tanh(output.data(), output.size());
    output *= logistic(gate(3));
  }

  /// A cell that never forgets would grow for hours, and take as long to come back.
  static constexpr float kLargestCell = 100;
};

}  // namespace detail

/// What the network remembers. Zeroed memory is a fresh one.
class alignas(64) Network {
 public:
  /// Nothing in it lasts from one frame to the next.
  struct Scratch {
    detail::Matrix<kGroups, kWidth> groups;
    detail::Matrix<kGroups, 4 * kGroupMemory> wide;
    detail::Matrix<kBands, kBandWidth> bands;
  };

  /// The first `kBandWidth` inputs are overwritten. The rest may lie under `scratch.groups`.
  EIGEN_DONT_INLINE void step(const Weights& w, Inputs& inputs, Scratch& scratch, Verdict& out) {
    using namespace detail;
    constexpr Activation kNone = Activation::kNone, kRelu = Activation::kRelu;
    static constexpr float kZeros[1][kWidth] = {};
    auto& [groups, gates, bands] = scratch;
    Eigen::Map<Matrix<kGroups, kWidth>> mixed(gates.data());
    Eigen::Map<Matrix<kBands, kBandWidth>> decoded(inputs[0].data());
    Matrix<1, kRegions * kWidth> regions;
    Matrix<1, kWidth> frame;

    affine<kRelu, kBands>(view(w.embed.biases), {inputs[0].data(), kBands, kFeatures, 1, kBands},
                          view(w.embed.weights), bands);
    dense<kRelu, kGroups>(w.group, bands, groups);
    affine<kNone, kGroups>(view(kZeros), strided(view(w.across)), rows<kGroups>(groups), mixed);
    auto context = Eigen::Map<Matrix<kGroups, kWidth>>(decoded.data());
    dense<kRelu, kGroups>(w.context, mixed, context);
    groups += context;

    affine<kNone, kRegions>(view(kZeros), strided(view(w.pool)), rows<kGroups>(groups), regions);
    dense<kRelu, 1>(w.summary, regions, frame);
    frame_lstm_.step(w.frame_lstm, frame, regions);
    dense<kNone, 1>(w.broadcast, frame_lstm_.output, regions);
    affine<kNone, kGroups>(rows<kGroups>(groups), strided(view(w.unpool)), rows<kRegions>(regions),
                           groups);

    group_lstm_.step(w.group_lstm, groups, gates);
    dense<kNone, kGroups>(w.ungroup, group_lstm_.output, decoded);
    affine<kRelu, kBands>(rows<kBands>(decoded), strided(rows<kBands>(bands)), view(w.skip),
                          decoded);

    Eigen::Map<Matrix<kOutputs, kBands>> shares(out.body_share.data());
    for (int i = 0; i < kOutputs; ++i) shares.row(i).setConstant(w.last_biases[i]);
    affine<kNone, kOutputs>(rows<kOutputs>(shares), strided(view(w.output)),
                            transposed(decoded, bands), shares);
    apply_tanh(shares.data(), shares.size());
    shares = logistic(shares);
    out.voice = (Eigen::Map<const Matrix<1, kWidth>>(w.voice) * frame_lstm_.output).sum() +
                w.last_biases[kOutputs];
    apply_tanh(&out.voice, 1);
    out.voice = logistic(out.voice);
  }

 private:
  template <class From>
  static MatrixView<const float> transposed(const From& from,
                                            detail::Matrix<kBands, kBandWidth>& room) {
    Eigen::Map<detail::Matrix<kBandWidth, kBands>>(room.data()) = from.transpose();
    return detail::rows<kBandWidth>(room);
  }

  detail::Lstm<kGroups, kGroupMemory> group_lstm_;
  detail::Lstm<1, kWidth> frame_lstm_;
};

}  // namespace sottovoce::wearer
