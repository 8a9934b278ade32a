#include <symshape/compile.hpp>

#include "python/bindings.hpp"

namespace symshape::python {
namespace {

using Numbers = std::vector<std::int64_t>;
using TensorSources = std::vector<std::pair<std::string, std::int32_t>>;
using Sources = std::vector<std::string>;

/// A call's inputs, read from Python. It must not move while its `Call` is in use.
class Inputs {
 public:
  using TensorLayouts = std::vector<std::tuple<Numbers, Numbers, std::int64_t>>;

  Inputs(const TensorLayouts& tensors, const Numbers& ints, const std::vector<double>& floats) {
    for (const auto& [sizes, strides, offset] : tensors) {
      if (sizes.size() != strides.size())
        throw Error(ErrorKind::invalid_argument, "a tensor needs one stride for each size");
      records_.push_back(
          {sizes.data(), strides.data(), offset, static_cast<std::int32_t>(sizes.size())});
    }
    call = {records_, ints, floats};
  }

  Call call;

 private:
  std::vector<TensorRecord> records_;
};

Signature signature_of(ShapeEnv& env, const TensorSources& tensors, const Sources& ints,
                       const Sources& floats) {
  if (tensors.empty() && ints.empty() && floats.empty()) return scalar_signature(env);
  Signature signature;
  for (const auto& [source, rank] : tensors)
    signature.tensors.push_back({Source::parse(source), rank});
  for (const std::string& source : ints) signature.ints.push_back({Source::parse(source)});
  for (const std::string& source : floats) signature.floats.push_back(Source::parse(source));
  return signature;
}

template <class Make>
void def_with_signature(SessionClass& session, const char* name, Make make, const char* doc) {
  session.def(
      name,
      [make](Session& self, const TensorSources& tensors, const Sources& ints,
             const Sources& floats) {
        const Session::Use use(self);
        return make(use.env(), signature_of(use.env(), tensors, ints, floats));
      },
      py::kw_only(), "tensors"_a = py::tuple(), "ints"_a = py::tuple(), "floats"_a = py::tuple(),
      doc);
}

template <class Ask>
void def_on_inputs(py::class_<GuardProgram>& program, const char* name, Ask ask, const char* doc) {
  program.def(
      name,
      [ask](const GuardProgram& self, const Inputs::TensorLayouts& tensors, const Numbers& ints,
            const std::vector<double>& floats) {
        return ask(self, Inputs(tensors, ints, floats).call);
      },
      py::kw_only(), "tensors"_a = py::tuple(), "ints"_a = py::tuple(), "floats"_a = py::tuple(),
      doc);
}

}  // namespace

void bind_programs(py::module_& module, SessionClass& session) {
  py::class_<GuardProgram> program(module, "GuardProgram", py::is_final(),
                                   "Compiled guards, which need no environment.");
  def_on_inputs(
      program, "accepts",
      [](const GuardProgram& self, const Call& call) { return self.accepts(call); },
      "Whether every guard holds. A tensor is (sizes, strides, storage_offset).");
  def_on_inputs(
      program, "explain",
      [](const GuardProgram& self, const Call& call) {
        const auto failure = self.explain(call);
        return failure ? std::optional(failure->str()) : std::nullopt;
      },
      "The first guard that fails, its origin and its values, or None.");

  def_with_signature(
      session, "compile_guards",
      [](ShapeEnv& env, const Signature& signature) { return compile_guards(env, signature); },
      "Compiles the guards for inputs from these sources; a tensor is (source, rank). "
      "Without any, the inputs are the symbols in order of creation.");
  def_with_signature(
      session, "emit_python",
      [](ShapeEnv& env, const Signature& signature) { return emit_python(env, signature); },
      "The guards as a Python function, check_guards.");
  def_with_signature(
      session, "emit_c",
      [](ShapeEnv& env, const Signature& signature) { return emit_c(env, signature); },
      "The guards as a C function, check_guards.");
}

}  // namespace symshape::python
