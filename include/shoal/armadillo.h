// Between shoal's matrices and Armadillo's. Only a program that includes this needs Armadillo.

#pragma once

#include <armadillo>
#include <cstdint>

#include "shoal/matrix.h"

namespace shoal {

// These four share the memory of `x`, which must be on the CPU, outlive the result and keep its
// size. The result cannot change its number of elements.

template <class T>
Mat<T> as_shoal(arma::Mat<T>& x) {
  return Mat<T>(x.memptr(), std::int64_t(x.n_rows), std::int64_t(x.n_cols), false, true);
}

template <class T>
Cube<T> as_shoal(arma::Cube<T>& x) {
  return Cube<T>(x.memptr(), std::int64_t(x.n_rows), std::int64_t(x.n_cols),
                 std::int64_t(x.n_slices), false, true);
}

template <class T>
arma::Mat<T> as_arma(Mat<T>& x) {
  return arma::Mat<T>(x.memptr(), x.n_rows, x.n_cols, false, true);
}

template <class T>
arma::Cube<T> as_arma(Cube<T>& x) {
  return arma::Cube<T>(x.memptr(), x.n_rows, x.n_cols, x.n_slices, false, true);
}

// So do these, for reading only. A temporary would be gone before it was read.

template <class T>
MatExpr<T> as_shoal(const arma::Mat<T>& x) {
  return as_shoal(const_cast<arma::Mat<T>&>(x));
}

template <class T>
CubeExpr<T> as_shoal(const arma::Cube<T>& x) {
  return as_shoal(const_cast<arma::Cube<T>&>(x));
}

template <class T>
void as_shoal(const arma::Mat<T>&&) = delete;
template <class T>
void as_shoal(const arma::Cube<T>&&) = delete;

// These copy, from any device.

template <class T>
arma::Mat<T> to_arma(const MatExpr<T>& x) {
  arma::Mat<T> result(x.n_rows, x.n_cols, arma::fill::none);
  as_shoal(result) = x.to("cpu");
  return result;
}

template <class T>
arma::Cube<T> to_arma(const CubeExpr<T>& x) {
  arma::Cube<T> result(x.n_rows, x.n_cols, x.n_slices, arma::fill::none);
  as_shoal(result) = x.to("cpu");
  return result;
}

}  // namespace shoal
