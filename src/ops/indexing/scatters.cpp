// Writing single elements through an index or a mask.

#include <algorithm>

#include "ops/copy/copies.hpp"
#include "ops/indexing/indexing.hpp"

namespace symshape::ops {
namespace {

/// `source` is a tensor or a number.
Tensor scatter(OpContext& op, const Tensor& self, int64_t dim, const Tensor& index,
               const Value& source) {
  const int64_t axis = op.axis(dim, self.rank());
  // The kernel checks no size against an empty index.
  const SymBool unused = is_empty(index.sizes());
  op.require(unused || index.dtype() == DType::int64 || index.dtype() == DType::int32,
             "index must have dtype int64 or int32, but is {}", index);
  const int64_t rank = std::max<int64_t>(index.rank(), 1);
  const auto fits_in = [&](const Tensor& tensor, int64_t free_axis) {
    SymBool fits = std::max<int64_t>(tensor.rank(), 1) == rank;
    for (int64_t other = 0; other < rank && !fits.is(false); ++other) {
      const SymInt size = extent_along(tensor, other);
      fits = fits && (other == free_axis ? size > 0 : extent_along(index, other) <= size);
    }
    return fits;
  };
  op.require(unused || fits_in(self, axis),
             "index {} must have the rank of {}, and outside dimension {} fit in it", index, self,
             axis);
  if (source.is_tensor()) {
    require_dtype(op, source.as_tensor(), "src", self.dtype());
    op.require(unused || fits_in(source.as_tensor(), -1),
               "index {} must have the rank of src {}, and fit in it", index, source);
  } else {
    require_fits(op, source, self.dtype(), "value", unused);
  }
  return op.empty(self.sizes(), self.dtype());
}

Tensor scatter_combining(OpContext& op, const Tensor& self, int64_t dim, const Tensor& index,
                         const Value& source, std::string_view reduce) {
  require_choice(op, reduce, {"add", "multiply"}, "reduce");
  return scatter(op, self, dim, index, source);
}

Tensor scatter_reduce(OpContext& op, const Tensor& self, int64_t dim, const Tensor& index,
                      const Value& source, std::string_view reduce) {
  require_choice(op, reduce, {"sum", "prod", "mean", "amax", "amin", "max", "min"}, "reduce");
  return scatter(op, self, dim, index, source);
}

Tensor masked_scatter(OpContext& op, const Tensor& self, const Tensor& mask, const Tensor& source) {
  require_dtype(op, mask, "mask", DType::boolean);
  require_dtype(op, source, "source", self.dtype());
  return op.empty(broadcast_sizes(op, self.sizes(), mask.sizes()), self.dtype());
}

Tensor put(OpContext& op, const Tensor& self, const Tensor& index, const Tensor& source) {
  require_dtype(op, index, "index", DType::int64);
  require_dtype(op, source, "source", self.dtype());
  op.require(index.numel() == source.numel(),
             "index {} and source {} differ in their element count", index, source);
  require_indexable(op, index, self.numel());
  return clone(op, self);
}

/// The corner of `source` that `index` covers.
Tensor covered_part(FormulaContext& c, Tensor source, const Tensor& index) {
  if (source.rank() == 0) return reshaped(c, source, index.sizes());
  for (int64_t dim = 0; dim < source.rank(); ++dim) {
    const SymInt size = extent_along(index, dim);
    if (!c.proves(size == source.size(dim))) source = aten::narrow(c, source, dim, 0, size);
  }
  return reshaped(c, source, index.sizes());
}

/// The transpose of `covered_part`.
void give_covered_part(TransposeContext& c, const Tensor& source, Tensor part) {
  if (is_empty(part.sizes()).is(true)) return;
  if (part.rank() != source.rank()) part = reshaped(c, part, Dims(source.rank(), part.numel()));
  for (int64_t dim = 0; dim < source.rank(); ++dim) {
    if (c.proves(part.size(dim) == source.size(dim))) continue;
    Dims sizes = part.sizes();
    sizes[dim] = source.size(dim);
    part = aten::slice_backward(c, part, sizes, dim, 0, part.size(dim), 1);
  }
  c.give(source, part);
}

template <bool kAdds>
void transpose_scatter(TransposeContext& c, const Tensor& self, int64_t dim, const Tensor& index,
                       const Tensor& source) {
  const Tensor gradient = c.cotangent();
  if (c.is_linear(self)) {
    c.give(self, kAdds ? gradient : aten::scatter_value(c, gradient, dim, index, 0));
  }
  if (c.is_linear(source)) give_covered_part(c, source, aten::gather(c, gradient, dim, index));
}

Tensor combine_by_reducing(FormulaContext& c, const Tensor& self, int64_t dim, const Tensor& index,
                           const Value& source, std::string_view reduce) {
  const Value given = source.is_tensor()
                          ? source
                          : aten::full(c, index.sizes(), source, self.dtype(), {}, c.device());
  if (reduce == "add") return aten::scatter_add(c, self, dim, index, given);
  return aten::scatter_reduce_two(c, self, dim, index, given, "prod");
}

/// Counts the derivative that `c` takes, and those that the transforms below take of it.
int64_t order_of_derivative(const JvpContext& c) {
  const auto derives = [](const auto& below) {
    return below->kind() == "grad" || below->kind() == "jvp";
  };
  return 1 + std::ranges::count_if(c.context().stack(), derives);
}

/// Newton's identities, which find a product from the sums of its factors' powers.
class ProductFromPowers {
 public:
  /// Call `n` takes the sum of the `n`th powers. It gives the product if there are `n` factors.
  Tensor next(FormulaContext& c, const Tensor& sum) {
    Tensor total = sum;
    for (std::size_t n = 0; n < sums_.size(); ++n) {
      total = aten::sub(c, aten::mul(c, products_[n], sums_[sums_.size() - 1 - n]), total);
    }
    sums_.push_back(sum);
    const int64_t count = std::ssize(sums_);
    products_.push_back(count == 1 ? total : aten::div_Scalar(c, total, count));
    return products_.back();
  }

 private:
  Tensors sums_;
  Tensors products_;
};

/// Each result is a weighted sum of the tangents of what is combined there.
class ScatteredTangent {
 public:
  ScatteredTangent(JvpContext& c, const Tensor& self, int64_t dim, const Tensor& index,
                   const Tensor& source, bool include_self)
      : c_(c),
        self_(self),
        dim_(dim),
        index_(index),
        source_(source),
        include_self_(include_self) {}

  Tensor of_sum() const { return weighted({}, {}); }

  Tensor of_mean() const {
    const Tensor ones = aten::ones(c_, index_.sizes(), self_.dtype(), {}, c_.device());
    const Tensor own = aten::ones(c_, self_.sizes(), self_.dtype(), {}, c_.device());
    const Tensor counts = summed(own, ones);
    return aten::div(c_, of_sum(), counts);
  }

  /// Those that tie share it.
  Tensor of_extreme() const {
    const Tensor own = wins(self_, c_.result());
    const Tensor extremes = spread(c_.result());
    const Tensor sent = wins(covered_part(c_, source_, index_), extremes);
    const Tensor ties = summed(own, sent);
    return aten::div(c_, weighted(own, sent), ties);
  }

  /// The product of the other factors is a quotient, but for a factor of zero.
  Tensor of_product() const {
    const Tensor own = include_self_ ? self_ : aten::scatter_value(c_, self_, dim_, index_, 1);
    const Tensor sent = covered_part(c_, source_, index_);
    const Tensor own_zero = aten::eq_Scalar(c_, own, 0);
    const Tensor sent_zero = aten::eq_Scalar(c_, sent, 0);
    const Tensor own_factor = aten::masked_fill_Scalar(c_, own, own_zero, 1);
    const Tensor sent_factor = aten::masked_fill_Scalar(c_, sent, sent_zero, 1);
    const Tensor own_count = in_dtype(c_, own_zero, DType::int64);
    const Tensor zeros =
        aten::scatter_add(c_, own_count, dim_, index_, in_dtype(c_, sent_zero, DType::int64));
    const Tensor rest = aten::scatter_reduce_two(c_, own_factor, dim_, index_, sent_factor, "prod");
    Tensor own_at_zero = aten::mul(c_, rest, aten::eq_Scalar(c_, zeros, 1));
    Tensor sent_at_zero = spread(own_at_zero);
    // Of several zeros each weighs as the others' product, which adds nothing here but has
    // derivatives. That of order `n` sees up to `n` zeros. Two are always provided for, since a
    // recorded gradient may be differentiated later.
    const int64_t most_zeros = std::max<int64_t>(order_of_derivative(c_), 2);
    const Tensor own_nothing = aten::where_ScalarOther(c_, own_zero, own, 0);
    const Tensor sent_nothing = aten::where_ScalarOther(c_, sent_zero, sent, 0);
    Tensor own_power = own_nothing;
    Tensor sent_power = sent_nothing;
    ProductFromPowers beside_own;
    ProductFromPowers beside_sent;
    for (int64_t count = 2; count <= most_zeros; ++count) {
      if (count > 2) {
        own_power = aten::mul(c_, own_power, own_nothing);
        sent_power = aten::mul(c_, sent_power, sent_nothing);
      }
      const Tensor if_so_many = aten::mul(c_, rest, aten::eq_Scalar(c_, zeros, count));
      const Tensor powers = aten::scatter_add(c_, own_power, dim_, index_, sent_power);
      const Tensor own_others = beside_own.next(c_, aten::sub(c_, powers, own_power));
      const Tensor sent_others = beside_sent.next(c_, aten::sub(c_, spread(powers), sent_power));
      own_at_zero = aten::addcmul(c_, own_at_zero, if_so_many, own_others);
      sent_at_zero = aten::addcmul(c_, sent_at_zero, spread(if_so_many), sent_others);
    }
    const Tensor own_quotient = aten::div(c_, c_.result(), own_factor);
    const Tensor sent_quotient = aten::div(c_, spread(c_.result()), sent_factor);
    return weighted(aten::where_self(c_, own_zero, own_at_zero, own_quotient),
                    aten::where_self(c_, sent_zero, sent_at_zero, sent_quotient));
  }

 private:
  Tensor spread(const Tensor& results) const { return aten::gather(c_, results, dim_, index_); }

  Tensor wins(const Tensor& values, const Tensor& results) const {
    return in_dtype(c_, aten::eq(c_, values, results), self_.dtype());
  }

  /// Either may be undefined, for zeros.
  Tensor summed(Tensor own, const Tensor& sent) const {
    if (own.defined() && !include_self_) own = aten::scatter_value(c_, own, dim_, index_, 0);
    if (!sent.defined()) return own;
    return aten::scatter_add(c_, own.defined() ? own : zeros_for(c_, self_), dim_, index_, sent);
  }

  /// An undefined weight is 1.
  Tensor weighted(const Tensor& own_weight, const Tensor& sent_weight) const {
    const auto times = [&](const Tensor& tangent, const Tensor& weight) {
      return weight.defined() ? aten::mul(c_, tangent, weight) : tangent;
    };
    const Tensor own = along(c_, self_, [&](const Tensor& t) { return times(t, own_weight); });
    return summed(own, along(c_, source_, [&](const Tensor& tangent) {
                    return times(covered_part(c_, tangent, index_), sent_weight);
                  }));
  }

  JvpContext& c_;
  const Tensor& self_;
  int64_t dim_;
  const Tensor& index_;
  const Tensor& source_;
  bool include_self_;
};

Tensor scatter_reduce_jvp(JvpContext& c, const Tensor& self, int64_t dim, const Tensor& index,
                          const Tensor& source, std::string_view reduce, bool include_self) {
  if (is_empty(index.sizes()).is(true)) return c.tangent(self);
  const ScatteredTangent tangent(c, self, dim, index, source, include_self);
  if (reduce == "sum") return tangent.of_sum();
  if (reduce == "mean") return tangent.of_mean();
  return reduce == "prod" ? tangent.of_product() : tangent.of_extreme();
}

/// For each element of `sizes`, 0 where `mask` is false and else how many are true up to it.
Tensor selection_numbers(FormulaContext& c, const Tensor& mask, const Dims& sizes) {
  const Tensor flat = flattened(c, stretched_to(c, mask, sizes));
  return aten::mul(c, aten::cumsum(c, flat, 0), flat);
}

Tensor masked_scatter_by_gather(FormulaContext& c, const Tensor& self, const Tensor& mask,
                                const Tensor& source) {
  const Dims sizes = broadcast_sizes(c, self.sizes(), mask.sizes());
  const Tensor numbered = aten::constant_pad_nd(c, flattened(c, source), {1, 0});
  const Tensor picked = aten::gather(c, numbered, 0, selection_numbers(c, mask, sizes));
  return aten::where_self(c, mask, reshaped(c, picked, sizes), self);
}

void transpose_masked_scatter(TransposeContext& c, const Tensor& self, const Tensor& mask,
                              const Tensor& source) {
  if (c.is_linear(self)) c.give(self, aten::masked_fill_Scalar(c, c.cotangent(), mask, 0));
  if (!c.is_linear(source)) return;
  c.give(source, aten::masked_scatter_backward(c, c.cotangent(), mask, source.sizes()));
}

Tensor masked_scatter_backward(OpContext& op, const Tensor& grad_output, const Tensor& mask,
                               const Dims& sizes) {
  require_dtype(op, mask, "mask", DType::boolean);
  broadcast_sizes(op, grad_output.sizes(), mask.sizes());
  require_valid_sizes(op, sizes);
  return op.empty(sizes, grad_output.dtype());
}

Tensor collect_by_scattering(FormulaContext& c, const Tensor& grad_output, const Tensor& mask,
                             const Dims& sizes) {
  const Dims common = broadcast_sizes(c, grad_output.sizes(), mask.sizes());
  const Tensor values = flattened(c, stretched_to(c, grad_output, common));
  const Tensor zeros = blank(c, {product(sizes) + 1}, values.dtype());
  const Tensor numbered =
      aten::scatter_add(c, zeros, 0, selection_numbers(c, mask, common), values);
  return reshaped(c, aten::narrow(c, numbered, 0, 1, product(sizes)), sizes);
}

Tensor put_by_index(FormulaContext& c, const Tensor& self, const Tensor& index,
                    const Tensor& source, const Value& accumulate) {
  const Tensor flat = flattened(c, self);
  const Tensor places = flattened(c, index);
  return reshaped(c, aten::index_put(c, flat, {places}, flattened(c, source), accumulate),
                  self.sizes());
}

Definition define_scatter(Definition scatter) {
  return scatter.in_place()
      .out_same_dtype()
      .overlap({kScattered.apart, kScattered.apart_or_same, true})
      .batch(batch_indexed_elements);
}

}  // namespace

void register_scatter_rules(Registry& registry) {
  Family family(registry, "aten");
  define_scatter(family.def("scatter.src", scatter)).transpose(transpose_scatter<false>);
  define_scatter(family.def("scatter_add", scatter)).transpose(transpose_scatter<true>);
  define_scatter(family.def("scatter.value", scatter))
      .vjp(+[](VjpContext& c, const Tensor& self, int64_t dim, const Tensor& index) {
        c.give(self, aten::scatter_value(c, c.cotangent(), dim, index, 0));
      });
  define_scatter(family.def("scatter_reduce.two", scatter_reduce)).jvp(scatter_reduce_jvp);
  family.def("masked_scatter", masked_scatter)
      .in_place()
      .transpose(transpose_masked_scatter)
      .decomposition(masked_scatter_by_gather);
}

void register_seldom_scatter_rules(Registry& registry) {
  Family family(registry, "aten");
  for (const char* name : {"scatter.reduce", "scatter.value_reduce"}) {
    define_scatter(family.def(name, scatter_combining)).decomposition(combine_by_reducing);
  }
  family.def("put", put).in_place().overlap(kApart).decomposition(put_by_index);
  family.def("masked_scatter_backward", masked_scatter_backward)
      .decomposition(collect_by_scattering);
}

}  // namespace symshape::ops
