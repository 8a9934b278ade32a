#include <optional>
#include <symshape/named_parts.hpp>

#include "env/sym_value.hpp"
#include "expr/abbreviate.hpp"

namespace symshape {
namespace {

using detail::Env;
using detail::Expr;
using detail::SymAccess;
using detail::SymbolNamer;

// Nothing for a long one.
std::optional<std::string> text_if_short(Expr expr, std::size_t longest, const SymbolNamer& namer) {
  if (expr->weight > longest && prints_longer_than(expr, longest, namer)) return std::nullopt;
  std::string text = print(expr, namer);
  if (text.size() > longest && expr->size > 0) return std::nullopt;
  return text;
}

}  // namespace

std::string str_with_parts(ShapeEnv& shape_env, std::span<const SymValue> values,
                           const PartOptions& options) {
  if (values.size() == 1) return str_with_parts(shape_env, values[0], options);
  Env& env = SymAccess::env(shape_env);
  const SymbolNamer namer = env.namer(options.naming);
  std::vector<std::optional<std::string>> texts;
  std::vector<Expr> long_ones;
  for (const SymValue& value : values) {
    const Expr expr = node_of_value(env, value);
    if (!texts.emplace_back(text_if_short(expr, options.longest, namer))) long_ones.push_back(expr);
  }
  const detail::Abbreviation named =
      abbreviate(long_ones, free_part_prefix(env.arena(), namer), namer);
  std::string all = named.definitions();
  auto name = named.roots.begin();
  for (const std::optional<std::string>& text : texts) {
    all.append(text ? *text : *name++).append(&text == &texts.back() ? "" : "; ");
  }
  return all;
}

std::string str_with_parts(ShapeEnv& shape_env, const SymValue& value, const PartOptions& options) {
  Env& env = SymAccess::env(shape_env);
  const SymbolNamer namer = env.namer(options.naming);
  const Expr expr = node_of_value(env, value);
  std::optional<std::string> text = text_if_short(expr, options.longest, namer);
  return text ? *std::move(text) : print_abbreviated(env.arena(), expr, namer);
}

const std::string& PartPrinter::str(const SymValue& value) {
  if (const auto found = texts_.find(value); found != texts_.end()) return found->second;
  Env& env = SymAccess::env(*env_);
  const Expr expr = node_of_value(env, value);
  // Two conditions that differ in where they have a value may print alike.
  const SymValue printed = make_value(env, expr);
  if (!identical(printed, value)) return str(printed);

  const SymbolNamer namer = env.namer(options_.naming);
  std::optional<std::string> text = text_if_short(expr, options_.longest, namer);
  if (!text) {
    if (prefix_.empty()) prefix_ = free_part_prefix(env.arena(), namer);
    text = prefix_ + std::to_string(long_values_.size());
    long_values_.push_back(value);
  }
  return texts_.emplace(value, *std::move(text)).first->second;
}

std::vector<NamedPart> PartPrinter::parts() const {
  if (long_values_.empty()) return {};
  Env& env = SymAccess::env(*env_);
  std::vector<Expr> roots;
  roots.reserve(long_values_.size());
  for (const SymValue& value : long_values_) roots.push_back(node_of_value(env, value));
  detail::Abbreviation named = abbreviate(roots, prefix_, env.namer(options_.naming), true);
  std::vector<NamedPart> parts;
  parts.reserve(named.parts.size());
  for (auto& [name, text] : named.parts) parts.push_back({std::move(name), std::move(text)});
  return parts;
}

}  // namespace symshape
