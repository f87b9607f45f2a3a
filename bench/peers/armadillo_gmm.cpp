// Armadillo's diagonal GMM behind a C interface: EM from a given start, in place.
#define ARMA_DONT_USE_WRAPPER
#define ARMA_DONT_USE_LAPACK
#define ARMA_DONT_USE_BLAS
#define ARMA_NO_DEBUG
#include <armadillo>

template <class Model, class Real>
bool fit(Real* points, Real* weights, Real* means, Real* variances, const int* sizes) {
  const int count = sizes[0], dimensions = sizes[1], components = sizes[2], iterations = sizes[3];
  const auto columns = [&](Real* data, int cols) {
    return arma::Mat<Real>(data, dimensions, cols, false, true);
  };
  Model model;
  model.set_params(columns(means, components), columns(variances, components),
                   arma::Row<Real>(weights, components));
  const bool fitted = model.learn(columns(points, count), components, arma::eucl_dist,
                                  arma::keep_existing, 0, iterations, Real(1e-10), false);
  std::copy(model.hefts.begin(), model.hefts.end(), weights);
  std::copy(model.means.begin(), model.means.end(), means);
  std::copy(model.dcovs.begin(), model.dcovs.end(), variances);
  return fitted;
}

extern "C" bool fit_float32(float* x, float* w, float* m, float* v, const int* sizes) {
  return fit<arma::fgmm_diag>(x, w, m, v, sizes);
}

extern "C" bool fit_float64(double* x, double* w, double* m, double* v, const int* sizes) {
  return fit<arma::gmm_diag>(x, w, m, v, sizes);
}
