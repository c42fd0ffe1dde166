// Linear systems, on the CPU and in double whatever the operands are.

#include "shoal/matrix/solve.h"

#include <algorithm>
#include <cmath>
#include <limits>

// Eigen would size its blocks by this processor's caches, and blocks decide the order of sums.
#define EIGEN_NO_CPUID
#include <Eigen/LU>
#include <Eigen/QR>

#include "backend/matrix/storage.h"
#include "base/fail.h"

namespace shoal::detail {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// `side` names the operand in the error.
template <class T>
MatrixXd finite_doubles(const Array& x, const char* side) {
  const Array host = x.host != nullptr && x.is_flat ? x : transfer(x, cpu_backend(kElement<T>));
  const auto* values = static_cast<const T*>(host.host);
  MatrixXd result(x.rows(), x.cols());
  for (Index i = 0; i < x.count(); ++i) {
    if (!std::isfinite(values[i])) {
      throw SolveError(fmt::format("solve needs finite numbers, but element ({}, {}) of {} is {}",
                                   i % x.rows(), i / x.rows(), side, values[i]));
    }
    result.data()[i] = values[i];
  }
  return result;
}

/// The power of two that brings `size` near 1. Multiplying by it rounds nothing.
double scale_for(double size) {
  return size > 0 ? std::ldexp(1.0, -std::max(std::ilogb(size), -1022)) : 1;
}

/// Gives each column a length near 1, so that its unit does not count towards the rank. Returns the
/// factors.
VectorXd scale_columns(MatrixXd& a) {
  VectorXd scales(a.cols());
  for (Index col = 0; col < a.cols(); ++col) {
    const double first = scale_for(a.col(col).cwiseAbs().maxCoeff());
    scales[col] = first * std::min(1.0, scale_for((a.col(col) * first).norm()));
    a.col(col) *= scales[col];
  }
  return scales;
}

void scale_rows(MatrixXd& x, const VectorXd& scales) {
  for (Index col = 0; col < x.cols(); ++col) x.col(col).array() *= scales.array();
}

/// Householder QR with column pivoting, of a tall matrix whose columns were scaled.
class TallQr {
 public:
  /// The columns are the rows of the user's matrix if `is_transpose`.
  TallQr(MatrixXd a, double epsilon, bool is_transpose) : scales_(scale_columns(a)), qr_(a) {
    // What rounding the input, or else the factorisation, leaves of a dependent column.
    const double noise =
        std::max(2 * epsilon * std::sqrt(static_cast<double>(a.cols())),
                 std::numeric_limits<double>::epsilon() * static_cast<double>(a.rows()));
    for (Index k = 0; k < a.cols(); ++k) {
      if (std::abs(packed()(k, k)) > noise * std::abs(packed()(0, 0))) continue;
      throw SolveError(fmt::format(
          "solve needs independent {0}s, but {0} {1} of the {2} matrix is zero or a combination of "
          "others, to within its precision; remove it",
          is_transpose ? "row" : "column", source_of(k),
          describe(is_transpose ? Size{a.cols(), a.rows()} : Size{a.rows(), a.cols()})));
    }
  }

  /// The x that brings a x nearest to b.
  [[nodiscard]] MatrixXd least_squares(MatrixXd b) const {
    const Index n = packed().cols();
    MatrixXd x(n, b.cols());
    for (Index col = 0; col < b.cols(); ++col) {
      auto y = b.col(col);
      for (Index k = 0; k < n; ++k) reflect(k, y);
      for (Index k = n - 1; k >= 0; --k) {
        y[k] /= packed()(k, k);
        y.head(k) -= y[k] * packed().col(k).head(k);
        x(source_of(k), col) = y[k] * scales_[source_of(k)];
      }
    }
    return x;
  }

  /// The shortest x for which the transpose of a, times x, is b.
  [[nodiscard]] MatrixXd least_norm(const MatrixXd& b) const {
    const Index n = packed().cols();
    MatrixXd x = MatrixXd::Zero(packed().rows(), b.cols());
    for (Index col = 0; col < b.cols(); ++col) {
      auto y = x.col(col);
      for (Index k = 0; k < n; ++k) {
        const double wanted = b(source_of(k), col) * scales_[source_of(k)];
        y[k] = (wanted - packed().col(k).head(k).dot(y.head(k))) / packed()(k, k);
      }
      for (Index k = n - 1; k >= 0; --k) reflect(k, y);
    }
    return x;
  }

 private:
  /// R, with the reflections' vectors below its diagonal.
  [[nodiscard]] const MatrixXd& packed() const { return qr_.matrixQR(); }
  [[nodiscard]] Index source_of(Index k) const { return qr_.colsPermutation().indices()[k]; }

  /// Applies reflection k. Eigen's own product with Q takes several times as long to compile.
  void reflect(Index k, MatrixXd::ColXpr y) const {
    const Index below = packed().rows() - k - 1;
    const auto v = packed().col(k).tail(below);
    const double amount = qr_.hCoeffs()[k] * (y[k] + v.dot(y.tail(below)));
    y[k] -= amount;
    y.tail(below) -= amount * v;
  }

  VectorXd scales_;
  Eigen::ColPivHouseholderQR<MatrixXd> qr_;
};

/// By LU with partial pivoting. `epsilon` is that of the operands' type.
MatrixXd solve_square(MatrixXd a, MatrixXd b, double epsilon) {
  VectorXd row_scales(a.rows());
  for (Index row = 0; row < a.rows(); ++row)
    row_scales[row] = scale_for(a.row(row).cwiseAbs().maxCoeff());
  scale_rows(a, row_scales);
  scale_rows(b, row_scales);
  const VectorXd col_scales = scale_columns(a);

  const Eigen::PartialPivLU<MatrixXd> lu(a);
  // A rare matrix makes its factors grow so far that their rounding would swamp the answer.
  const double most_growth = 16 * static_cast<double>(a.rows());
  if (lu.matrixLU().cwiseAbs().maxCoeff<Eigen::PropagateNumbers>() > most_growth) {
    MatrixXd x = TallQr(std::move(a), epsilon, false).least_squares(std::move(b));
    scale_rows(x, col_scales);
    return x;
  }
  const bool has_pivots = (lu.matrixLU().diagonal().array() != 0).all();
  if (!has_pivots || !(lu.rcond() >= epsilon)) {
    throw SolveError(fmt::format(
        "solve found the {}x{} matrix singular, or too nearly so for its precision; remove the "
        "rows and columns that depend on others, or add a small number to its diagonal",
        a.rows(), a.cols()));
  }
  MatrixXd x = lu.solve(b);
  scale_rows(x, col_scales);
  return x;
}

MatrixXd solve_doubles(MatrixXd a, MatrixXd b, double epsilon) {
  if (a.size() == 0 || b.size() == 0) return MatrixXd::Zero(a.cols(), b.cols());
  if (a.rows() == a.cols()) return solve_square(std::move(a), std::move(b), epsilon);
  if (a.rows() > a.cols()) return TallQr(std::move(a), epsilon, false).least_squares(std::move(b));
  return TallQr(a.transpose(), epsilon, true).least_norm(b);
}

template <class T>
Array solve_as(const Array& a, const Array& b) {
  Array result = allocate(cpu_backend(kElement<T>), {a.cols(), b.cols()});
  MatrixXd left = finite_doubles<T>(a, "the matrix");
  const MatrixXd x = solve_doubles(std::move(left), finite_doubles<T>(b, "the right-hand side"),
                                   std::numeric_limits<T>::epsilon());
  for (Index i = 0; i < result.count(); ++i) {
    if (!(std::abs(x.data()[i]) <= std::numeric_limits<T>::max())) {
      throw SolveError(
          fmt::format("solve's answer is too large for {}; scale the right-hand side down",
                      sizeof(T) == 4 ? "float" : "double"));
    }
    static_cast<T*>(result.host)[i] = static_cast<T>(x.data()[i]);
  }
  if (a.backend->gpu()) return transfer(result, *a.backend);
  return result;
}

}  // namespace

Array solve(const Array& a, const Array& b) {
  if (a.rows() != b.rows()) {
    fail_usage("solve needs as many rows in the right-hand side as in the matrix, not {} for {}",
               describe(b.size), describe(a.size));
  }
  require_one_device("solve", a, b);
  return a.backend->element() == Element::float32 ? solve_as<float>(a, b) : solve_as<double>(a, b);
}

}  // namespace shoal::detail
