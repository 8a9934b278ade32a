// What a finished inference is asked later: a value, its costs, its page.

#include <map>
#include <symshape/costs.hpp>
#include <symshape/report_page.hpp>

#include "python/graph_objects.hpp"

namespace symshape::python {
namespace {

struct CostsHandle {
  InferenceHandle of;
  Costs costs;

  py::object figure(const std::optional<SymInt>& value) const {
    return value ? to_python(*of.session, *value) : py::none();
  }
  const std::string& node_name(NodeId id) const { return of.loaded.graph.node(id)->location.name; }
  py::list value_names(const std::vector<ValueId>& ids) const {
    py::list names;
    for (const ValueId id : ids) names.append(of.loaded.graph.value(id).name);
    return names;
  }
  py::object part(const std::string& name, const std::string& module,
                  const CostFigures& all) const {
    return result_class("PartCosts")(name, module, figure(all.flops), figure(all.peak_bytes),
                                     figure(all.weight_bytes));
  }
};

using SizesByName = std::map<std::string, std::int64_t>;

Assignment symbols_at(const Graph& graph, const SizesByName& sizes) {
  Assignment at;
  for (const auto& [name, size] : sizes) {
    if (const std::optional<SymbolBounds> found = graph.resolve(name, {size, size}))
      at.push_back({found->symbol, found->bounds.min.value_or(0)});
  }
  return at;
}

py::object count_costs(const InferenceHandle& self) {
  const Session::Use use(*self.session);
  const CostsHandle handle{self, Costs(*self.inference)};
  const Costs& costs = handle.costs;
  py::list peaks;
  for (const MemoryPeak& peak : costs.peaks()) {
    peaks.append(result_class("MemoryPeak")(handle.figure(peak.bytes), handle.node_name(peak.node),
                                            handle.value_names(peak.tensors)));
  }
  return result_class("Costs")(
      handle.figure(costs.total().flops), handle.figure(costs.total().peak_bytes),
      handle.figure(costs.total().weight_bytes), handle.figure(costs.input_bytes()), peaks,
      costs.flops_notes(), costs.memory_notes(), handle);
}

py::list costs_by_node(const CostsHandle& self) {
  const Session::Use use(*self.of.session);
  py::list parts;
  for (const NodeCosts& node : self.costs.by_node())
    parts.append(self.part(self.node_name(node.node), node.module, node.figures));
  return parts;
}

py::dict costs_by_module(const CostsHandle& self) {
  const Session::Use use(*self.of.session);
  py::dict parts;
  for (const ModuleCosts& one : self.costs.by_module())
    parts[py::str(one.module)] = self.part(one.module, one.module, one.figures);
  return parts;
}

py::object fit_size(const CostsHandle& self, std::int64_t bytes, const std::string& over,
                    const SizesByName& at, bool exporter_guards) {
  const Session::Use use(*self.of.session);
  FitQuestion question{bytes, over, symbols_at(self.of.loaded.graph, at)};
  if (exporter_guards) question.guards = self.of.inference->exporter_guards().guards;
  const Fit fit = self.costs.fit(question);
  py::object guard = py::none();
  if (fit.limited_by) guard = to_python_guards(*self.of.session, {*fit.limited_by})[0];
  return result_class("Fit")(fit.size, to_python_dict(fit.at),
                             fit.size ? std::optional(fit.bytes) : std::nullopt,
                             fit.limited_by_memory, guard);
}

py::object memory_plan(const CostsHandle& self, std::int64_t alignment) {
  const Session::Use use(*self.of.session);
  const MemoryPlan plan = self.costs.plan(alignment);
  py::list storages;
  for (const PlannedStorage& one : plan.storages) {
    storages.append(result_class("PlannedStorage")(
        self.figure(one.offset), self.figure(one.bytes), self.node_name(one.first),
        self.node_name(one.last), self.value_names(one.values)));
  }
  return result_class("MemoryPlan")(self.figure(plan.bytes), storages);
}

}  // namespace

void bind_inferences(py::module_& module) {
  py::class_<InferenceHandle>(module, "_Inferred", py::is_final())
      .def("value",
           [](const InferenceHandle& self, ValueId id) {
             const Session::Use use(*self.session);
             return to_python(*self.session, self.inference->value(id));
           })
      .def("unchecked",
           [](const InferenceHandle& self) {
             const Session::Use use(*self.session);
             py::list names;
             for (const NodeReport& node : self.inference->unchecked()) names.append(node.name);
             return names;
           })
      .def("costs", count_costs)
      .def("page",
           [](const InferenceHandle& self, const std::string& title, const SizesByName& at) {
             const Session::Use use(*self.session);
             return report_page(*self.inference, {title, symbols_at(self.loaded.graph, at)});
           });
  py::class_<CostsHandle>(module, "_Counted", py::is_final())
      .def("by_node", costs_by_node)
      .def("by_module", costs_by_module)
      .def("fit", fit_size)
      .def("plan", memory_plan);
}

}  // namespace symshape::python
