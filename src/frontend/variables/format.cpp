#include "frontend/variables/kinds.hpp"

namespace symshape::frontend {
namespace {

/// A string that the host formats after the graph.
class FormatVariable final : public Variable {
 public:
  FormatVariable(Trace& trace, Var text, Vars parts, std::vector<std::string> names)
      : Variable(trace, HostKind::scalar),
        text_(text),
        parts_(std::move(parts)),
        names_(std::move(names)) {}

  HostValue type() override { return trace().host().make("")->type(); }

  /// The trace needs the text after all, which fixes the numbers in it.
  HostValue constant() override {
    HostValues values;
    for (std::size_t i = 1; i < parts_.size(); ++i) {
      if (parts_[i]->kind() == HostKind::tuple) fix_numbers(parts_[i]);
      values.push_back(parts_[i]->constant());
    }
    const Source path = Source::named("text").attribute("format");
    return trace().host().call(text_->constant()->follow(path), values, names_);
  }

  Value meta() override { return constant()->scalar(); }
  Operand operand() override { return constant_operand(meta()); }

  Recipe recipe() override {
    Recipe recipe{.kind = Recipe::Kind::call, .names = names_};
    for (const Var part : parts_) recipe.parts.push_back(recipe_of(part));
    return recipe;
  }

 private:
  static void fix_numbers(Var tuple) {
    for (const Var item : tuple->items())
      item->kind() == HostKind::tuple ? fix_numbers(item) : void(item->constant());
  }

  Var text_;
  Vars parts_;
  std::vector<std::string> names_;
};

}  // namespace

Var make_format(Trace& trace, Var text, const CallArguments& arguments) {
  Vars parts;
  std::vector<std::string> names = spread(arguments, parts);
  for (const Var part : parts) state_of(trace).show_later(part);
  parts.insert(parts.begin(), make_deferred(trace, text, "format"));
  return trace.make<FormatVariable>(text, std::move(parts), std::move(names));
}

}  // namespace symshape::frontend
