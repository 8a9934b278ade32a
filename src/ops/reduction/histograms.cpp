// Histograms in one or more dimensions. The bins of each dimension are a count or a tensor of
// edges.

#include <cmath>

#include "ops/operand_checks.hpp"
#include "ops/reduction/reductions.hpp"

namespace symshape::ops {
namespace {

using Range = std::optional<std::vector<double>>;

/// What the overloads have in common.
struct Binning {
  explicit Binning(OpContext& op) : self(op.arguments()[0].as_tensor()) {
    const auto given = [&](std::string_view name) {
      const std::optional<std::size_t> place = op.called().parameter_index(name);
      return place ? op.arguments()[*place] : Value();
    };
    range = detail::unbox(op, given("range"), detail::As<Range>{});
    weight = given("weight").as_tensor();
    density = given("density");
    bins = flatten(op.arguments()[1]);
  }

  Tensor self;
  Values bins;
  Range range;
  Tensor weight;
  Value density;
};

/// All elements of `self` are points on a line.
Binning binning_of_line(OpContext& op) { return Binning(op); }

/// The last dimension of `self` holds the coordinates of a point.
Binning binning_of_space(OpContext& op) {
  Binning binning(op);
  require_rank(op, binning.self, "self", 2, kAnyRank);
  const SymInt rank = binning.self.size(-1);
  op.require(rank <= kMaxRank, "points cannot have {} coordinates", rank);
  if (!op.arguments()[1].is_list()) binning.bins.resize(op.env().guard(rank), binning.bins[0]);
  op.require(rank == binning.bins.size(), "bins must have {} items, not {}", rank,
             binning.bins.size());
  return binning;
}

Dims bin_counts(OpContext& op, const Binning& binning, int64_t least = 1) {
  require_floating(op, binning.self, "self");
  Dims counts;
  for (const Value& bins : binning.bins) {
    if (bins.is_tensor()) {
      require_rank(op, bins.as_tensor(), "bins", 1);
      require_dtype(op, bins.as_tensor(), "bins", binning.self.dtype());
    }
    counts.push_back(bins.is_tensor() ? bins.as_tensor().size(0) - 1 : bins.as_int());
  }
  require_at_least(op, counts, "the numbers of bins", least);
  if (!binning.range || (!counts.empty() && binning.bins[0].is_tensor())) return counts;
  const std::vector<double>& ends = *binning.range;
  op.require(ends.size() == 2 * counts.size(), "range must have {} items", 2 * counts.size());
  for (std::size_t n = 0; n < ends.size(); n += 2) {
    op.require(std::isfinite(ends[n]) && std::isfinite(ends[n + 1]) && ends[n] <= ends[n + 1],
               "from {} to {} is no finite range", ends[n], ends[n + 1]);
  }
  return counts;
}

Tensors new_edges(OpContext& op, const Dims& counts, DType dtype) {
  Tensors edges;
  for (const SymInt count : counts) edges.push_back(op.empty({count + 1}, dtype));
  return edges;
}

Tensors histogram(OpContext& op, const Tensor& self) {
  const Binning binning = binning_of_line(op);
  require_dtype(op, binning.weight, "weight", self.dtype());
  require_numel(op, binning.weight, "weight", self.numel());
  const Dims counts = bin_counts(op, binning);
  return {op.empty(counts, self.dtype()), new_edges(op, counts, self.dtype())[0]};
}

Tensor histogram_counts(OpContext& op, const Tensor& self) {
  const Binning binning = binning_of_space(op);
  const Tensor& weight = binning.weight;
  require_dtype(op, weight, "weight", self.dtype());
  if (weight.defined()) {
    op.require(equal(weight.rank() == 0 ? Dims{1} : weight.sizes(), drop_last(self.sizes(), 1)),
               "weight {} must have a value for each point of {}", weight, self);
  }
  return op.empty(bin_counts(op, binning), self.dtype());
}

Tensors histogram_edges(OpContext& op, const Tensor& self) {
  return new_edges(op, bin_counts(op, binning_of_space(op), -1), self.dtype());
}

Value histogram_with_edges(OpContext& op, const Tensor& self, const Value& bins) {
  const Tensor counts = histogram_counts(op, self);
  const bool has_edges = bins.is_list() && !bins.as_list().empty() && bins.as_list()[0].is_tensor();
  return list({counts, has_edges ? bins : new_edges(op, counts.sizes(), self.dtype())});
}

/// A histogram as plain calls.
class BinnedPoints {
 public:
  BinnedPoints(OpContext& op, Binning binning, SymInt count)
      : binning_(std::move(binning)), counts_(bin_counts(op, binning_, -1)), count_(count) {
    const Term points = fn::reshape(binning_.self, {count, counts_.size()});
    for (std::size_t dim = 0; dim < counts_.size(); ++dim) {
      coordinates_.push_back(fn::select(points, 1, dim));
      edges_.push_back(binning_.bins[dim].is_tensor() ? binning_.bins[dim] : even_edges(op, dim));
    }
  }

  Term edges() const { return fn::listed(edges_); }

  Term totals(OpContext& op) const {
    const DType dtype = binning_.self.dtype();
    Term weights = binning_.weight.defined() ? fn::reshape(binning_.weight, {count_})
                                             : fn::filled({count_}, 1, dtype);
    Term places = fn::filled({count_}, 0, DType::int64);
    Term volumes = 1;
    for (std::size_t dim = 0; dim < counts_.size(); ++dim) {
      In x = coordinates_[dim];
      In edges = edges_[dim];
      weights =
          fn::where(x >= fn::select(edges, 0, 0) && x <= fn::select(edges, 0, -1), weights, 0);
      // The last bin includes its upper edge.
      const Term bin = fn::clamp(fn::searchsorted(edges, x, false, true) - 1, 0, counts_[dim] - 1);
      places = places * counts_[dim] + bin;
      const Term widths = fn::slice(edges, 0, 1) - fn::slice(edges, 0, 0, -1);
      volumes = dim == 0 ? widths : fn::unsqueeze(volumes, -1) * widths;
    }
    const Term sums = fn::scatter_add(fn::filled({product(counts_)}, 0, dtype), 0, places, weights);
    const Term shaped = fn::reshape(sums, counts_);
    return op.guard(binning_.density.as_bool()) ? shaped / Term("aten.sum", {sums}) / volumes
                                                : shaped;
  }

 private:
  Term even_edges(OpContext& op, std::size_t dim) const {
    const DType dtype = binning_.self.dtype();
    Term low = fn::cast(binning_.range ? (*binning_.range)[2 * dim] : 0, dtype);
    Term high = fn::cast(binning_.range ? (*binning_.range)[2 * dim + 1] : 1, dtype);
    if (!binning_.range && !guard_corner(op, count_ == 0)) {
      low = fn::amin(coordinates_[dim]);
      high = fn::amax(coordinates_[dim]);
    }
    const Term slack = fn::cast(low == high, dtype) / 2;
    const Term shares = fn::cast(fn::positions(counts_[dim] + 1), dtype) / max(counts_[dim], 1);
    return {"aten.lerp.Tensor", {low - slack, high + slack, shares}};
  }

  Binning binning_;
  Dims counts_;
  SymInt count_;
  std::vector<Term> coordinates_;
  std::vector<Term> edges_;
};

BinnedPoints points_in_space(OpContext& op, const Tensor& self) {
  return {op, binning_of_space(op), product(drop_last(self.sizes(), 1))};
}

Value histogram_by_searching(FormulaContext& c, const Tensor& self) {
  const BinnedPoints points(c, binning_of_line(c), self.numel());
  return fn::listed({points.totals(c), fn::clone(points.edges()[0])}).value(c);
}

Value counts_by_searching(FormulaContext& c, const Tensor& self) {
  return points_in_space(c, self).totals(c).value(c);
}

Value edges_by_spacing(FormulaContext& c, const Tensor& self) {
  return points_in_space(c, self).edges().value(c);
}

Value counts_and_edges(FormulaContext& c, const Tensor& self) {
  const BinnedPoints points = points_in_space(c, self);
  return fn::listed({points.totals(c), points.edges()}).value(c);
}

}  // namespace

void register_histogram_rules(Registry& registry) {
  Family family(registry, "aten");
  for (const char* name : {"histogram.bin_ct", "histogram.bins_tensor"}) {
    family.def(name, histogram).decomposition(histogram_by_searching);
  }
  for (const char* name : {"_histogramdd_from_bin_cts", "_histogramdd_from_bin_tensors"}) {
    family.def(name, histogram_counts).decomposition(counts_by_searching);
  }
  family.def("_histogramdd_bin_edges", histogram_edges).decomposition(edges_by_spacing);
  for (const char* name : {"histogramdd", "histogramdd.int_bins", "histogramdd.TensorList_bins"}) {
    family.def(name, histogram_with_edges).decomposition(counts_and_edges);
  }
}

}  // namespace symshape::ops
