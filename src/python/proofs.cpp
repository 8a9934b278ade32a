#include <symshape/prove.hpp>
#include <symshape/simplify.hpp>

#include "python/bindings.hpp"

namespace symshape::python {
namespace {

py::object witness(Session& self, const Proof& proof, const Witness& values) {
  if (proof.verdict != Verdict::contingent) return py::none();
  py::dict dict;
  for (const WitnessValue& entry : values) {
    dict[py::str(entry.name)] =
        std::visit([&](auto value) { return to_python(self, value); }, entry.value);
  }
  return {dict};
}

py::object prove_query(Session& self, py::handle query, py::handle assume,
                       const std::string& effort) {
  constexpr const char* kVerdicts[] = {"true", "false", "contingent", "unknown"};
  const Session::Use use(self);
  const Proof proof = prove(use.env(), expression(use, query).as_bool(),
                            {.assumptions = conditions(use, assume), .effort = effort_of(effort)});
  return result_class("Proof")(kVerdicts[static_cast<int>(proof.verdict)],
                               witness(self, proof, proof.true_at),
                               witness(self, proof, proof.false_at));
}

py::list minimize(Session& self, py::handle guards, py::handle assume, const std::string& effort) {
  const Session::Use use(self);
  const Simplification result =
      simplify_guards(use.env(), conditions(use, guards),
                      {.assumptions = conditions(use, assume), .effort = effort_of(effort)});
  std::vector<Guard> list;
  for (const SimplifiedGuard& guard : result.guards) list.push_back({guard.condition, guard.text});
  return to_python_guards(self, list);
}

}  // namespace

void bind_proofs(SessionClass& session) {
  session
      .def("prove", prove_query, "query"_a, py::kw_only(), "assume"_a = py::tuple(),
           "effort"_a = "full",
           "Judges a condition over all the values that the bounds, facts and assumptions allow.")
      .def("minimize", minimize, "guards"_a, py::kw_only(), "assume"_a = py::tuple(),
           "effort"_a = "built_in",
           "A short list that accepts just what these guards accept, within the declared bounds.");
}

}  // namespace symshape::python
