// What `symshape._jit.function` sees: the variants of a function, and one attempt to add one.

#include "python/bindings.hpp"
#include "python/jit/host.hpp"
#include "python/jit/records.hpp"
#include "python/jit/sets.hpp"

namespace symshape::python {
namespace jit {
namespace {

/// Each inlined call takes about a kilobyte of the C++ stack.
constexpr std::size_t kInliningLimit = 400;

struct Payload {
  std::size_t number;
  /// How many of the inputs are the graph's. The recipes read the others.
  std::size_t arity;
};

py::tuple objects_of(std::span<const HostValue> values) {
  py::tuple objects(values.size());
  Py_ssize_t place = 0;
  for (const HostValue& value : values)
    PyTuple_SET_ITEM(objects.ptr(), place++, object_of(value).inc_ref().ptr());
  return objects;
}

/// The caller keeps other threads out.
class Variants {
 public:
  Variants(std::optional<bool> dynamic, std::size_t limit, bool has_tensors)
      : function(make_python_host(), {.dynamic = dynamic,
                                      .specialize_float = !has_tensors,
                                      .allow_recurrent = true,
                                      .cache_limit = limit,
                                      .rules = {{kSet, {build_set, true}}},
                                      .inlining_limit = kInliningLimit,
                                      .host_applies = true}) {}

  py::object find(py::handle callable, py::handle locals) const {
    HostValues inputs;
    const std::shared_ptr<void> found = function.find(PythonFrame(callable, locals), &inputs);
    if (!found) return py::none();
    const auto [number, arity] = *static_cast<const Payload*>(found.get());
    const std::span<const HostValue> all = inputs;
    return py::make_tuple(number, objects_of(all.first(arity)), objects_of(all.subspan(arity)));
  }

  std::vector<std::string> explain_miss(py::handle callable, py::handle locals) const {
    std::vector<std::string> reasons;
    for (const GuardFailure& failure : function.explain_miss(PythonFrame(callable, locals)))
      reasons.push_back(failure.str());
    return reasons;
  }

  std::vector<std::size_t> evict(std::uint64_t idle) {
    std::vector<std::size_t> numbers;
    for (const std::shared_ptr<void>& dropped : function.evict(idle))
      numbers.push_back(static_cast<const Payload*>(dropped.get())->number);
    return numbers;
  }

  TracedFunction function;
};

class Attempt {
 public:
  Attempt(std::shared_ptr<Variants> variants, py::handle callable, py::handle locals)
      : variants_(std::move(variants)), tracer_(variants_->function, callable, locals) {}

  /// The record of the trace, the graph's inputs and what the recipes read.
  py::tuple run() {
    if (std::exchange(has_run_, true)) throw Error(ErrorKind::misuse, "this trace has run");
    const Compiled compiled = trace();
    const py::object record = record_of(tracer_, compiled);
    for (const GraphArgument& argument : compiled.arguments) inputs_.push_back(argument.source);
    arity_ = inputs_.size();
    for (const Recipe& recipe : compiled.recipes) {
      if (recipe.kind == Recipe::Kind::source) inputs_.push_back(recipe.source);
    }
    HostValues values;
    for (const Source& source : inputs_) values.push_back(tracer_.trace.peek(source));
    const std::span<const HostValue> all = values;
    return py::make_tuple(record, objects_of(all.first(arity_)), objects_of(all.subspan(arity_)));
  }

  /// The file, line and name of each call that was running when it failed.
  py::list failed_at() const {
    py::list lines;
    for (const auto& [callee, place] : tracer_.failed_at) {
      const PyCodeObject& code = callee->code->raw();
      if (!callee->code->is_model)
        lines.append(py::make_tuple(py::handle(code.co_filename),
                                    std::max(callee->code->line_at(place), code.co_firstlineno),
                                    py::handle(code.co_name)));
    }
    return lines;
  }

  bool may_pass() const { return tracer_.break_may_pass; }
  bool install(std::size_t number) {
    return tracer_.trace.install(std::make_shared<Payload>(Payload{number, arity_}), inputs_);
  }

 private:
  Compiled trace() {
    try {
      return tracer_.run();
    } catch (const Break& refusal) {
      if (!refusal.source()) throw;
      std::string text = refusal.what();
      const std::string numbered = refusal.source().str();
      if (const std::size_t place = text.find(numbered); place != std::string::npos)
        text.replace(place, numbered.size(), tracer_.trace.spell(refusal.source()));
      throw Break(refusal.reason(), {}, text);
    } catch (const Error& error) {
      // A call that is refused leaves no guard on what was wrong, so the break is kept for these
      // very sizes.
      if (error.kind() == ErrorKind::graph_break || error.kind() == ErrorKind::data_dependent)
        throw;
      ShapeEnv& env = tracer_.trace.env();
      for (const SymbolInfo& symbol : env.symbols()) {
        const bool is_offset =
            symbol.spec.source && symbol.spec.source.step() == Source::Step::storage_offset;
        if (!symbol.is_float && symbol.spec.hint && !is_offset) env.guard(symbol.value);
      }
      throw;
    }
  }

  std::shared_ptr<Variants> variants_;
  Tracer tracer_;
  bool has_run_ = false;
  std::vector<Source> inputs_;
  std::size_t arity_ = 0;
};

}  // namespace
}  // namespace jit

void bind_jit(py::module_& module) {
  using jit::Attempt;
  using jit::Variants;
  py::class_<Attempt>(module, "_Attempt", py::is_final())
      .def("run", [](Attempt& self) { return self.run(); })
      .def("failed_at", [](const Attempt& self) { return self.failed_at(); })
      .def("may_pass", [](const Attempt& self) { return self.may_pass(); })
      .def("install", [](Attempt& self, std::size_t number) { return self.install(number); });
  py::class_<Variants, std::shared_ptr<Variants>>(module, "_Variants", py::is_final())
      .def_static("make",
                  [](std::optional<bool> dynamic, std::size_t limit, bool has_tensors) {
                    return std::make_shared<Variants>(dynamic, limit, has_tensors);
                  })
      .def("find", [](const Variants& self, py::handle function,
                      py::handle locals) { return self.find(function, locals); })
      .def("explain_miss", [](const Variants& self, py::handle function,
                              py::handle locals) { return self.explain_miss(function, locals); })
      .def("evict", [](Variants& self, std::uint64_t idle) { return self.evict(idle); })
      .def("attempt",
           [](const std::shared_ptr<Variants>& self, py::handle function, py::handle locals) {
             if (!self) throw py::type_error("expected the variants of a function");
             return std::make_unique<Attempt>(self, function, locals);
           });
}

}  // namespace symshape::python
