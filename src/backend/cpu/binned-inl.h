// A layer's products on inputs in compact form. A column's ramps times their weights are a broken
// line in its position, so a row looks up the two knots beside it and interpolates. Here vectors
// run along the units, and the results are turned over. So are the weights, unless they are kept
// so.

#if defined(SHOAL_CPU_BINNED_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHOAL_CPU_BINNED_INL_H
#undef SHOAL_CPU_BINNED_INL_H
#else
#define SHOAL_CPU_BINNED_INL_H
#endif

#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "backend/cpu/gather-inl.h"
#include "backend/cpu/maps-inl.h"
#include "backend/cpu/product-inl.h"
#include "base/aligned.h"
#include "nn/ops/bins.h"

HWY_BEFORE_NAMESPACE();
namespace shoal::HWY_NAMESPACE {

/// One call's work on one tile. A column of n inputs has n + 1 knots; the first is zero.
class BinnedTile {
 public:
  BinnedTile(const Extent& extent, const Bins& bins, const Tile& in)
      : bins_(bins),
        in_(in),
        units_(extent.units),
        rows_(extent.rows),
        inputs_(bins.inputs()),
        columns_(std::ssize(bins.columns)),
        width_(round_up(units_, kLanes)),
        padded_rows_(round_up(rows_, kVectorPad)) {
    thread_local Floats floats;
    thread_local std::vector<std::int32_t, AlignedAllocator<std::int32_t>> places;
    const Index knots = inputs_ - bins.dense + columns_;
    const Index cells = columns_ * padded_rows_;
    floats.resize(std::max<Index>(std::ssize(floats),
                                  cells + (inputs_ + knots + padded_rows_ + kLanes + 2) * width_));
    places.resize(std::max<Index>({std::ssize(places), cells, padded_rows_}));
    places_ = places.data();
    shares_ = floats.data();
    by_row_ = shares_ + cells;
    bias_ = by_row_ + padded_rows_ * width_;
    by_input_ = bias_ + width_;
    knots_ = by_input_ + inputs_ * width_;
    spare_ = knots_ + knots * width_;
    locate();
  }

  void product(const Matrix& matrix, bool is_transposed, const Tile& out) const {
    if (!is_transposed) turn_weights(matrix.data);
    const float* weights = is_transposed ? matrix.data : by_input_;
    std::fill(std::copy_n(matrix.bias, units_, bias_), bias_ + width_, 0.0F);
    if (!bins_.centers.empty()) {
      in_blocks([&](auto vectors, Index unit) HWY_ATTR { standardise<vectors>(weights, unit); });
      weights = by_input_;
    }
    in_blocks([&](auto vectors, Index unit) HWY_ATTR { sum_knots<vectors>(weights, unit); });
    product_tile({bins_.dense,
                  {in_.data, 1, in_.stride},
                  {const_cast<float*>(weights), width_},
                  {by_row_, width_}},
                 rows_, width_);
    in_blocks([&](auto vectors, Index unit) HWY_ATTR { interpolate<vectors>(unit); });
    turn({by_row_, width_, units_}, rows_, out);
  }

  void gradient(const Tile& delta, const MatrixGradient& out, bool is_transposed) const {
    float* const by_input = is_transposed && !out.add ? out.data : by_input_;
    turn({delta.data, delta.stride, rows_}, units_, {by_row_, width_});
    product_tile({rows_, {in_.data, in_.stride, 1}, {by_row_, width_}, {by_input, width_}},
                 bins_.dense, width_);
    in_blocks([&](auto vectors, Index unit) HWY_ATTR { scatter<vectors>(by_input, unit); });
    if (!is_transposed) {
      turn_gradient(out);
    } else if (out.add) {
      const auto plus = [](Simd a, Simd b) HWY_ATTR { return a + b; };
      map_run(inputs_ * width_, plus, out.data, out.data, by_input);
    }
    for (Index unit = 0; unit < units_; ++unit)
      out.bias[unit] = out.add ? out.bias[unit] + bias_[unit] : bias_[unit];
  }

 private:
  HWY_NOINLINE static void turn(const Records& records, Index count, const Tile& out) {
    gather_rows(
        records, count, [](Index record) { return record; }, out);
  }

  void turn_weights(const float* weights) const {
    if (units_ >= Records::kSlack)
      return turn({weights, inputs_, inputs_}, units_, {by_input_, width_});
    // Too few biases follow the matrix for turn() to read past its end.
    std::fill_n(by_input_, inputs_ * width_, 0.0F);
    for (Index unit = 0; unit < units_; ++unit) {
      for (Index input = 0; input < inputs_; ++input)
        by_input_[input * width_ + unit] = weights[unit * inputs_ + input];
    }
  }

  void turn_gradient(const MatrixGradient& out) const {
    for (Index input = 0; input < inputs_; input += kLanes) {
      const Index some = std::min(kLanes, inputs_ - input);
      const float* from[kLanes];
      for (Index i = 0; i < kLanes; ++i)
        from[i] = by_input_ + (input + std::min(i, some - 1)) * width_;
      gather_vector(from, units_, spare_, kLanes);
      for (Index unit = 0; unit < units_; ++unit) {
        float* to = out.data + unit * inputs_ + input;
        const float* own = spare_ + unit * kLanes;
        if (some == kLanes && !out.add) {
          hn::StoreU(Simd::load(own).raw, Tag(), to);
        } else {
          for (Index i = 0; i < some; ++i) to[i] = out.add ? to[i] + own[i] : own[i];
        }
      }
    }
  }

  /// Calls visit(a count of vectors as a constant, their first unit) until all units are covered.
  template <class Visit>
  HWY_INLINE void in_blocks(const Visit& visit) const {
    Index unit = 0;
    for (; unit + 8 * kLanes <= width_; unit += 8 * kLanes)
      visit(std::integral_constant<int, 8>(), unit);
    for (; unit + 4 * kLanes <= width_; unit += 4 * kLanes)
      visit(std::integral_constant<int, 4>(), unit);
    for (; unit < width_; unit += kLanes) visit(std::integral_constant<int, 1>(), unit);
  }

  /// Finds each cell's lower knot among its column's, and the share of the knot above.
  HWY_NOINLINE void locate() const {
    const hn::RebindToSigned<Tag> whole;
    for (Index column = 0; column < columns_; ++column) {
      const bool is_one_hot = column < bins_.one_hot_columns;
      const auto last = static_cast<float>(bins_.columns[column] - 1);
      for (Index row = 0; row < rows_; row += kLanes) {
        const Simd position = Simd::load(in_.from_unit(bins_.dense + column).data + row);
        const Simd knot =
            is_one_hot ? position + 1.0F : min(last, max(0.0F, hn::Floor(position.raw)));
        const Index cell = column * padded_rows_ + row;
        hn::Store(hn::ConvertTo(whole, (knot * static_cast<float>(width_)).raw), whole,
                  places_ + cell);
        (position - knot).store(shares_ + cell);
      }
    }
  }

  /// Moves the centers into the biases, and the gains into the weights.
  template <int Vectors>
  HWY_NOINLINE void standardise(const float* weights, Index unit) const {
    Simd bias[Vectors];
    SHOAL_UNROLL for (int v = 0; v < Vectors; ++v) bias[v] = Simd::load(bias_ + unit + v * kLanes);
    for (Index input = 0; input < inputs_; ++input) {
      const Simd gain = bins_.gains[input];
      const Simd center = bins_.centers[input];
      const float* const from = weights + input * width_ + unit;
      float* const to = by_input_ + input * width_ + unit;
      SHOAL_UNROLL for (int v = 0; v < Vectors; ++v) {
        const Simd weight = Simd::load(from + v * kLanes) * gain;
        weight.store(to + v * kLanes);
        bias[v] = minus_product(bias[v], weight, center);
      }
    }
    SHOAL_UNROLL for (int v = 0; v < Vectors; ++v) bias[v].store(bias_ + unit + v * kLanes);
  }

  /// Adds each column's weights up to its knots.
  template <int Vectors>
  HWY_NOINLINE void sum_knots(const float* weights, Index unit) const {
    const Index width = width_;
    float* knot = knots_ + unit;
    Index input = bins_.dense;
    for (Index column = 0; column < columns_; ++column, knot += width) {
      const Simd kept = column < bins_.one_hot_columns ? 0.0F : 1.0F;
      Simd sums[Vectors];
      SHOAL_UNROLL for (int v = 0; v < Vectors; ++v) sums[v].store(knot + v * kLanes);
      for (const Index end = input + bins_.columns[column]; input < end; ++input) {
        knot += width;
        SHOAL_UNROLL for (int v = 0; v < Vectors; ++v) {
          sums[v] = fma(sums[v], kept, Simd::load(weights + input * width + unit + v * kLanes));
          sums[v].store(knot + v * kLanes);
        }
      }
    }
  }

  /// Adds the biases and all columns to each row's sums.
  template <int Vectors>
  HWY_NOINLINE void interpolate(Index unit) const {
    // A few columns at a time, whose knots stay in the first cache.
    constexpr Index kCachedKnots = 5000 / (Vectors * kLanes);
    constexpr Index kMostColumns = 16;
    const Index width = width_;
    const Index stride = padded_rows_;
    const float* next = knots_ + unit;
    Index first = 0;
    do {
      const float* knots[kMostColumns];
      Index count = 0;
      for (Index held = 0; first + count < columns_ && count < kMostColumns && held < kCachedKnots;
           ++count) {
        knots[count] = next;
        held += bins_.columns[first + count] + 1;
        next += (bins_.columns[first + count] + 1) * width;
      }
      const Index one_hot = std::clamp<Index>(bins_.one_hot_columns - first, 0, count);
      for (Index row = 0; row < rows_; ++row) {
        float* own = by_row_ + row * width + unit;
        const std::int32_t* places = places_ + first * stride + row;
        const float* shares = shares_ + first * stride + row;
        Simd sums[Vectors];
        SHOAL_UNROLL for (int v = 0; v < Vectors; ++v) sums[v] = Simd::load(own + v * kLanes);
        if (first == 0) {
          SHOAL_UNROLL for (int v = 0; v < Vectors; ++v) sums[v] =
              sums[v] + Simd::load(bias_ + unit + v * kLanes);
        }
        for (Index i = 0; i < one_hot; ++i) {
          const float* knot = knots[i] + places[i * stride];
          SHOAL_UNROLL for (int v = 0; v < Vectors; ++v) sums[v] =
              sums[v] + Simd::load(knot + v * kLanes);
        }
        for (Index i = one_hot; i < count; ++i) {
          const float* knot = knots[i] + places[i * stride];
          const Simd share = shares[i * stride];
          const Simd rest = 1.0F - share;
          SHOAL_UNROLL for (int v = 0; v < Vectors; ++v) {
            sums[v] = fma(Simd::load(knot + v * kLanes), rest,
                          fma(Simd::load(knot + width + v * kLanes), share, sums[v]));
          }
        }
        SHOAL_UNROLL for (int v = 0; v < Vectors; ++v) sums[v].store(own + v * kLanes);
      }
      first += count;
    } while (first < columns_);
  }

  /// The way back: from the rows' deltas to the knots, and from those to the weights and biases.
  template <int Vectors>
  HWY_NOINLINE void scatter(float* by_input, Index unit) const {
    const Index width = width_;
    const float* const deltas = by_row_ + unit;
    float* const knots = knots_ + unit;
    Index input = bins_.dense;
    for (Index column = 0; column < columns_; input += bins_.columns[column++]) {
      const Index count = bins_.columns[column];
      const bool is_one_hot = column < bins_.one_hot_columns;
      for (Index knot = 0; knot <= count; ++knot) {
        SHOAL_UNROLL for (int v = 0; v < Vectors; ++v) Simd().store(knots + knot * width +
                                                                    v * kLanes);
      }
      const std::int32_t* places = places_ + column * padded_rows_;
      const float* shares = shares_ + column * padded_rows_;
      for (Index row = 0, rows = rows_; row < rows; ++row) {
        float* knot = knots + places[row];
        const float* delta = deltas + row * width;
        if (is_one_hot) {
          SHOAL_UNROLL for (int v = 0; v < Vectors;
                            ++v)(Simd::load(knot + v * kLanes) + Simd::load(delta + v * kLanes))
              .store(knot + v * kLanes);
          continue;
        }
        const Simd share = shares[row];
        const Simd rest = 1.0F - share;
        SHOAL_UNROLL for (int v = 0; v < Vectors; ++v) {
          const Simd own = in_register(Simd::load(delta + v * kLanes));
          fma(own, rest, Simd::load(knot + v * kLanes)).store(knot + v * kLanes);
          fma(own, share, Simd::load(knot + width + v * kLanes)).store(knot + width + v * kLanes);
        }
      }
      const Simd kept = is_one_hot ? 0.0F : 1.0F;
      Simd sums[Vectors];
      for (Index knot = count; knot > 0; --knot) {
        SHOAL_UNROLL for (int v = 0; v < Vectors; ++v) {
          sums[v] = fma(sums[v], kept, Simd::load(knots + knot * width + v * kLanes));
          sums[v].store(by_input + (input + knot - 1) * width + unit + v * kLanes);
        }
      }
    }
    Simd total[Vectors];
    for (Index row = 0; row < rows_; ++row) {
      SHOAL_UNROLL for (int v = 0; v < Vectors; ++v) total[v] =
          total[v] + Simd::load(deltas + row * width + v * kLanes);
    }
    SHOAL_UNROLL for (int v = 0; v < Vectors; ++v) total[v].store(bias_ + unit + v * kLanes);
    for (input = 0; input < std::ssize(bins_.centers); ++input) {
      const Simd gain = bins_.gains[input];
      const Simd center = bins_.centers[input];
      float* own = by_input + input * width + unit;
      SHOAL_UNROLL for (int v = 0; v < Vectors;
                        ++v)(minus_product(Simd::load(own + v * kLanes), total[v], center) * gain)
          .store(own + v * kLanes);
    }
  }

  const Bins& bins_;
  Tile in_;
  Index units_;
  Index rows_;
  Index inputs_;
  Index columns_;
  Index width_;  ///< The units with their padding, which is the stride of the last five below.
  Index padded_rows_;
  // In the thread's own memory:
  std::int32_t* places_ = nullptr;  ///< Columns x rows, as the next is.
  float* shares_ = nullptr;
  float* by_row_ = nullptr;
  float* bias_ = nullptr;
  float* by_input_ = nullptr;
  float* knots_ = nullptr;
  float* spare_ = nullptr;
};

}  // namespace shoal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
