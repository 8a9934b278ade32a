#include "frontend/variables/kinds.hpp"

namespace symshape::frontend {
namespace {

/// A string that the host formats after the graph.
class FormatVariable final : public Variable {
 public:
  FormatVariable(Trace& trace, Vars parts, std::vector<std::string> names)
      : Variable(trace, HostKind::scalar), parts_(std::move(parts)), names_(std::move(names)) {}

  HostValue type() override { return trace().host().make("")->type(); }

  Recipe recipe() override {
    Recipe recipe{.kind = Recipe::Kind::call, .names = names_};
    for (const Var part : parts_) recipe.parts.push_back(recipe_of(part));
    return recipe;
  }

 private:
  Vars parts_;
  std::vector<std::string> names_;
};

}  // namespace

Var make_format(Trace& trace, Var text, const CallArguments& arguments) {
  Vars parts;
  std::vector<std::string> names = spread(arguments, parts);
  for (const Var part : parts) state_of(trace).show_later(part);
  parts.insert(parts.begin(), make_deferred(trace, text, "format"));
  return trace.make<FormatVariable>(std::move(parts), std::move(names));
}

}  // namespace symshape::frontend
