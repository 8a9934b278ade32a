#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <symshape/export.hpp>
#include <symshape/operator.hpp>
#include <symshape/unbox.hpp>
#include <vector>

namespace symshape {

class BatchContext;
class FormulaContext;
class InverseContext;
class JvpContext;
class ResultContext;
class TransposeContext;
class VjpContext;

namespace detail {
struct RegistryImpl;
}

/// Operators by name.
class SYMSHAPE_API Registry {
 public:
  /// An empty registry that falls back on `parent`, which must outlive it.
  explicit Registry(const Registry* parent = nullptr);
  Registry(const Registry&) = delete;
  Registry& operator=(const Registry&) = delete;
  ~Registry();

  /// The built-in operators. They never change.
  static const Registry& aten();

  /// Takes `aten.add.Tensor`, also with `torch.ops.` before it or without `.default`. Null if
  /// there is no such overload.
  const Operator* find(std::string_view name) const;
  /// Like `find`, but throws `unsupported`.
  const Operator& at(std::string_view name) const;
  /// All overloads, the parent's too, by name.
  std::vector<const Operator*> operators() const;

  struct Missing {
    std::string name;
    std::string schema;
  };
  /// The overloads that PyTorch's exported and training graphs can hold, and that have no rule
  /// here.
  std::vector<Missing> missing() const;

 private:
  friend struct detail::RegistryImpl;
  std::unique_ptr<detail::RegistryImpl> impl_;
};

/// A rule that takes its arguments as a list. It is for bindings; a typed function is shorter.
class SYMSHAPE_API BoxedRule {
 public:
  virtual ~BoxedRule() = default;
  virtual Value operator()(OpContext& op, Arguments arguments) const = 0;
};

/// An operator that was just defined. Its calls chain, in any order.
class SYMSHAPE_API Definition {
 public:
  /// These take a function of a context and then the schema's parameters, as a rule does.
  /// `<symshape/operator_parts.hpp>` says what each must return.
  Definition& fold(detail::TypedFunction<ResultContext> part);
  Definition& decomposition(detail::TypedFunction<FormulaContext> part);
  Definition& jvp(detail::TypedFunction<JvpContext> part);
  Definition& vjp(detail::TypedFunction<VjpContext> part);
  Definition& transpose(detail::TypedFunction<TransposeContext> part);
  Definition& batch(detail::TypedFunction<BatchContext> part);
  Definition& inverse(detail::TypedFunction<InverseContext> part);
  Definition& cost(detail::TypedFunction<ResultContext> part);

  /// These set the `Traits` of the same names.
  Definition& batching(Batching value);
  Definition& differentiable(std::uint8_t result_bits);
  Definition& autocast(Autocast value);
  Definition& random();
  Definition& data_dependent();
  Definition& dims(ParameterNames names);
  Definition& shape_only(ParameterNames names);
  Definition& overlap(const OverlapCheck& check);
  Definition& addresses_storage();
  Definition& fills();
  Definition& detaches();
  Definition& lifts();

  /// For an operator of which only some calls draw random numbers. `draws` returns a `bool`.
  Definition& random(detail::TypedFunction<OpContext> draws);
  /// `deciders` returns the tensors whose data decides a size or a value. Without it, all do.
  Definition& data_dependent(detail::TypedFunction<OpContext> deciders);
  /// `updated` returns the tensors that a call writes although the schema does not mark them.
  Definition& updates(detail::TypedFunction<OpContext> updated);
  /// For a hand-written rule that mutates: see `Operator::functional_twin`.
  Definition& twin(std::string_view name);
  /// For a hand-written rule: see `Operator::mutates_layout`.
  Definition& mutates_layout();

  /// Adds `add_.Tensor` to `add.Tensor`, or the overload `name` if it is not so regular. The result
  /// must have the first argument's sizes and cast to its dtype; a view changes its layout.
  Definition& in_place(std::string_view name = {});
  /// Adds the overload with a last parameter `Tensor(a!) out`, or one for each of the
  /// comma-separated `parameters`. An `out` of other sizes is resized. The result must cast to it.
  Definition& out(std::string_view overload = "out", std::string_view parameters = "out");
  /// Like `out`, for an operator whose `out` must have the result's very dtype.
  Definition& out_same_dtype(std::string_view overload = "out",
                             std::string_view parameters = "out");
  /// Adds `select_copy.int` to `select.int`, with contiguous results.
  Definition& copy();

 private:
  friend class Family;
  Definition(detail::RegistryImpl& registry, detail::OperatorImpl& defined)
      : registry_(registry), defined_(defined) {}

  Definition& add(OperatorPart part, const detail::TypedRule& function);
  ParameterNames checked(ParameterNames names) const;

  detail::RegistryImpl& registry_;
  detail::OperatorImpl& defined_;
};

/// Defines operators that share a namespace and default traits:
///
///     Tensor halve(OpContext& op, const Tensor& self, std::int64_t dim);
///     Family(registry, "mylib").def("halve(Tensor self, int dim=0) -> Tensor", halve).out();
///
/// A rule may leave out trailing parameters that it does not read; `unbox.hpp` lists the types it
/// may take. For one of `Registry::missing`, the name (`add.Tensor`) will do as the schema.
/// Defining a name twice is an error of kind `misuse`.
class SYMSHAPE_API Family {
 public:
  Family(Registry& registry, std::string_view space, const Traits& defaults = {});

  Definition def(std::string_view schema, detail::TypedFunction<OpContext> rule);
  /// An operator without a rule of its own: its results are those of its decomposition.
  Definition def(std::string_view schema, detail::TypedFunction<FormulaContext> decomposition);
  Definition def(std::string_view schema, std::shared_ptr<const BoxedRule> rule);

 private:
  Definition define(std::string_view schema, const detail::TypedRule& rule);

  detail::RegistryImpl& registry_;
  std::string space_;
  const Traits* defaults_;
};

}  // namespace symshape
