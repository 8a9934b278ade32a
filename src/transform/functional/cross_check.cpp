#include "transform/functional/cross_check.hpp"

#include <string>

#include "transform/functional/memory.hpp"
#include "transform/refuse.hpp"
#include "transform/wrapper.hpp"

namespace symshape::transform {
namespace {

/// As Python that makes such a value.
std::string reproduce(const Value& value) {
  if (value.is_tensor()) {
    const Tensor& tensor = value.as_tensor();
    return "torch.empty_strided(" + str(tensor.sizes()) + ", " + str(tensor.strides()) +
           ", dtype=torch." + std::string(name(tensor.dtype())) + ")";
  }
  if (!value.is_list()) return value.str();
  std::string text;
  for (const Value& item : value.as_list()) text += (text.empty() ? "" : ", ") + reproduce(item);
  return "[" + text + "]";
}

std::string reproduce(const Operator& op, Arguments arguments) {
  std::string text = op.name() + "(";
  for (std::size_t n = 0; n < arguments.size(); ++n) {
    if (n > 0) text += ", ";
    if (op.parameters()[n].keyword_only) text += op.parameters()[n].name + "=";
    text += reproduce(arguments[n]);
  }
  return text + ")";
}

/// Symbolic layouts that are written differently may still agree, so the hints have the last word.
bool agree(ShapeEnv& env, const Tensor& a, const Tensor& b) {
  if (a.dtype() != b.dtype()) return false;
  if (addresses_alike(env, a.layout(), b.layout())) return true;
  Layout hinted[] = {a.layout(), b.layout()};
  for (Layout& layout : hinted) {
    for (Dims* dims : {&layout.sizes, &layout.strides}) {
      for (SymInt& dim : *dims) {
        if (const auto hint = env.hint(dim)) dim = *hint;
      }
    }
  }
  return addresses_alike(env, hinted[0], hinted[1]);
}

}  // namespace

void check_contents(Context& context, const Operator& op, Arguments arguments, Arguments contents) {
  const Tensors wrappers = tensors_in(arguments);
  const Tensors inner = tensors_in(contents);
  for (std::size_t n = 0; n < wrappers.size(); ++n) {
    if (agree(context.env(), wrappers[n], inner[n])) continue;
    raise(ErrorKind::mismatch, "{}: tensor {} holds contents like {}",
          {reproduce(op, arguments), n, reproduce(inner[n])});
  }
}

void check_results(Context& context, const Operator& op, Arguments arguments, const Value& expected,
                   const Value& found) {
  const Values wanted = flatten(expected);
  const Values given = flatten(found);
  if (wanted.size() != given.size()) {
    raise(ErrorKind::mismatch, "{} has {} outputs, but {} when it is functionalized",
          {reproduce(op, arguments), wanted.size(), given.size()});
  }
  for (std::size_t n = 0; n < wanted.size(); ++n) {
    if (!wanted[n].is_tensor()) continue;
    if (given[n].is_tensor() && agree(context.env(), wanted[n].as_tensor(), given[n].as_tensor())) {
      continue;
    }
    raise(ErrorKind::mismatch, "output {} of {} is like {}, but like {} when it is functionalized",
          {n, reproduce(op, arguments), reproduce(wanted[n]), reproduce(given[n])});
  }
}

}  // namespace symshape::transform
