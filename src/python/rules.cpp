#include <symshape/registry.hpp>
#include <symshape/rule_file.hpp>

#include "python/bindings.hpp"

namespace symshape::python {
namespace {

/// A rule of this package's own. It gets the environment, which it must not keep, and its refusals
/// become the library's, so that they name their node and `keep_going` can pass them.
class BridgeRule : public BoxedRule {
 public:
  BridgeRule(Session& session, py::object rule) : session_(session), rule_(std::move(rule)) {}

  Value operator()(OpContext& op, Arguments arguments) const override {
    const py::tuple given =
        py::make_tuple(session_.shared_from_this(), to_python_list(session_, arguments));
    try {
      return from_python(Session::Use(session_), session_.call_back(rule_, given));
    } catch (const py::error_already_set& error) {
      const py::object errors = py::module_::import("symshape.errors");
      const bool is_unsupported = error.matches(errors.attr("UnsupportedError"));
      if (!is_unsupported && !error.matches(errors.attr("InvalidArgumentError"))) throw;
      const std::string message = py::str(error.value());
      if (is_unsupported) op.unsupported("{}", message);
      op.fail("{}", message);
    }
  }

 private:
  Session& session_;  // It owns this rule.
  py::object rule_;
};

}  // namespace

void bind_rules(SessionClass& session) {
  session
      .def(
          "load_rules",
          [](Session& self, py::handle path) {
            const std::string name = path_of(path);
            load_rules(Session::Use(self).context().registry(), name);
          },
          "path"_a, "Defines the operators of a rule file.")
      .def("_has_rule",
           [](Session& self, const std::string& name) {
             return Session::Use(self).context().registry().find(name) != nullptr;
           })
      .def("_define_by_bridge", [](Session& self, const std::string& space,
                                   const std::string& schema, const py::function& rule) {
        Family(Session::Use(self).context().registry(), space)
            .def(schema, std::make_shared<BridgeRule>(self, rule));
      });
}

}  // namespace symshape::python
