#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <symshape/export.hpp>
#include <symshape/value.hpp>
#include <vector>

namespace symshape {

namespace detail {
struct OperatorImpl;
}

/// How `vmap` can run an operator on a whole batch at once.
enum class Batching : std::uint8_t {
  general,     ///< Nothing is known.
  pointwise,   ///< All tensor operands broadcast together, and elements do not interact.
  along_dims,  ///< Its tensors have one rank, and it works along the `Traits::dims`.
  leading,     ///< Its first operand may have any further leading dimensions.
  view,        ///< It only re-addresses its operand, along the `Traits::dims` if there are any.
};

/// What autocast does to the floating operands of a host's operator. For the built-in ones, each
/// target has PyTorch's lists.
enum class Autocast : std::uint8_t { none, lower_precision, float32, widest };

/// Some of an operator's parameters: a literal of their names, such as `"dim0 dim1"`, or `"*"`.
class SYMSHAPE_API ParameterNames {
 public:
  constexpr ParameterNames() = default;
  consteval ParameterNames(const char* names) : names_(names) {}

  bool empty() const { return *names_ == '\0'; }
  bool is_all() const { return *names_ == '*'; }
  bool has(std::string_view name) const;
  std::vector<std::string_view> listed() const;

 private:
  const char* names_ = "";
};

/// Which operands a kernel refuses to share memory with the tensor that it writes. An operand that
/// is named counts before a `"*"`.
struct OverlapCheck {
  ParameterNames apart;
  /// These may also be the very elements that are written.
  ParameterNames apart_or_same;
  /// Whether an `out` is checked as it was given, and not as it is resized.
  bool before_resizing = false;
};

/// What interpreters need to know besides the schema, which says what is aliased and written.
struct Traits {
  Batching batching = Batching::general;
  /// Bit `n` is set if result `n`, where floating or complex, has a gradient. Bit 7 also stands for
  /// all later results.
  std::uint8_t differentiable = 0xff;
  bool random = false;
  /// Whether a size or a Python value of the result can depend on tensor data.
  bool data_dependent = false;
  Autocast autocast = Autocast::none;

  /// The parameters that name dimensions. For `along_dims` the default is `"dim dims"`.
  ParameterNames dims;
  OverlapCheck overlap;
  /// Whether a result that is no view is a plain copy of the first operand, as in `reshape`.
  bool copies_if_no_view = false;
  /// Whether a view is placed in the storage, whatever its operand's layout, as in `as_strided`.
  bool addresses_storage = false;
  /// Whether it writes one value everywhere, so that the elements may overlap.
  bool fills = false;
  /// Whether it only cuts its operand off from its history, in place.
  bool detaches = false;
  /// Whether it only brings in a tensor that the host has made, so that checks pass it over.
  bool lifts = false;
  /// Whether the rule reads only sizes and dtypes. It takes tensors of any kind and device, and
  /// knows no autocast, gradient, fold or transform.
  bool sizes_only = false;
  /// The operands whose elements are never read, such as that of `zeros_like`. No derivative flows
  /// through them, and a formula may pass one that has since been written to.
  ParameterNames shape_only;
};

/// The optional functions in a definition. `<symshape/operator_parts.hpp>` describes them.
enum class OperatorPart : std::uint8_t {
  fold,
  decomposition,
  jvp,
  transpose,
  batch,
  inverse,
  cost,
  draws,
  deciders,
  updates,
  vjp,
};

/// A parameter or a result in a schema.
struct Parameter {
  /// `Tensor`, `SymInt`, `ScalarType`, without `?`, `[]` and alias marks.
  std::string type;
  std::string name;
  bool is_list = false;
  /// The 2 of `int[2]`, to which a number that is no list is repeated; else 0.
  std::int64_t length = 0;
  bool optional = false;
  bool keyword_only = false;
  /// The `a` of `Tensor(a)`: a result may alias the parameter with the same mark. Else 0.
  char alias = 0;
  /// `Tensor(a!)`.
  bool written = false;
  std::optional<Value> default_value;
};

/// How an operator's rule follows from that of its functional twin.
enum class Form : std::uint8_t { plain, in_place, out, copy };

/// One overload. It lives as long as its registry, and is safe on any thread.
class SYMSHAPE_API Operator {
 public:
  /// `Family` makes them.
  explicit Operator(std::unique_ptr<detail::OperatorImpl> impl);
  ~Operator();

  /// `aten.add.Tensor`, `aten.relu.default`.
  const std::string& name() const;
  /// In PyTorch's syntax, without the namespace.
  const std::string& schema() const;
  const std::vector<Parameter>& parameters() const;
  const std::vector<Parameter>& results() const;
  std::optional<std::size_t> parameter_index(std::string_view name) const;

  const Traits& traits() const;
  /// Whether its definition declares `part`.
  bool has(OperatorPart part) const;
  Form form() const;
  /// Whether it writes to an argument's data or layout.
  bool mutates() const;
  /// Whether it changes its first argument's layout and not its data, as `transpose_` does.
  bool mutates_layout() const;
  /// Whether a result may be a view of an argument that is not written.
  bool returns_view() const;
  /// For one that mutates, the overload that returns new tensors instead and takes the same
  /// arguments but for `out`s. For a view, its `_copy` form. Null if there is none.
  const Operator* functional_twin() const;

  /// The complete arguments of a call, with defaults filled in and single numbers repeated to
  /// their lists' lengths. Throws `invalid_argument` if they do not fit the schema.
  Values bind(std::span<const Value> positional, std::span<const NamedValue> named = {}) const;

 private:
  friend struct detail::OperatorImpl;
  std::unique_ptr<detail::OperatorImpl> impl_;
};

}  // namespace symshape
