#include "random_function.hpp"

#include <utility>

// A draw is a statement of its own wherever the order of evaluation is open, so that a seed makes
// one function with any compiler.

namespace symshape::test {

using std::string;

RandomFunction::RandomFunction(std::uint64_t seed, string type, unsigned width)
    : random_(seed), type_(std::move(type)), width_(width) {
  text_ = "func.func private @see(" + type_ + ")\nfunc.func @f(%a: " + type_ + ", %b: " + type_ +
          ", %c: " + type_ + ", %t: tensor<?xf32>) {\n";
  visible_ = {{"%a", "%b", "%c"}, {}, {"%t"}};
  for (std::size_t left = 6 + below(14); left > 0; --left) statement(0);
  text_ += "return\n}\n";
}

std::vector<std::int64_t> RandomFunction::arguments() {
  std::vector<std::int64_t> values{any_value(), any_value(), any_value(), any_value()};
  if (values[3] < 0) values[3] = ~values[3];
  return values;
}

string RandomFunction::any(const std::vector<string>& choices) {
  return choices[below(choices.size())];
}

std::int64_t RandomFunction::any_value() {
  const std::int64_t most = INT64_MAX >> (64 - width_);
  const auto near = static_cast<std::int64_t>(below(3));
  switch (below(12)) {
    case 0:
      return most - near;
    case 1:
      return -most - 1 + near;
    case 2:
      return (most >> (1 + below(width_ / 2))) + near;
    case 3:
    case 4:
      return -static_cast<std::int64_t>(below(9));
    default:
      return static_cast<std::int64_t>(below(9)) << near;
  }
}

string RandomFunction::define(const string& operation) {
  const string name = "%v" + std::to_string(names_++);
  text_ += name + " = " + operation + "\n";
  return name;
}

string RandomFunction::constant(std::int64_t value) {
  return define("arith.constant " + std::to_string(value) + " : " + type_);
}

string RandomFunction::number() {
  const std::vector<string>& numbers = visible_.numbers;
  return below(2) == 0 ? any(numbers) : numbers[numbers.size() - 1 - below(3)];
}

string RandomFunction::arithmetic() {
  const string name =
      any({"addi",      "addi",  "addi",  "subi",  "subi",  "muli",       "muli",
           "muli",      "divsi", "divui", "remsi", "remui", "floordivsi", "ceildivsi",
           "ceildivui", "minsi", "maxsi", "minsi", "maxsi", "minui",      "maxui",
           "andi",      "ori",   "xori",  "shli",  "shrsi", "shrui"});
  const string left = number();
  string right = below(2) == 0 ? number() : constant(any_value());
  if (name.starts_with("sh")) right = constant(below(4) == 0 ? width_ - 1 - below(2) : below(4));
  const bool has_flags = name == "addi" || name == "subi" || name == "muli";
  const string flags = has_flags && below(4) == 0 ? any({" overflow<nsw>", " overflow<nuw>"}) : "";
  return define("arith." + name + " " + left + ", " + right + flags + " : " + type_);
}

string RandomFunction::round_trip() {
  const string other = any({"i1", "i4", "i16"});
  const bool is_wider = other == "i16" && width_ == 8;
  const auto cast = [&](bool widens) -> string {
    if (type_ == "index") return any({"arith.index_cast ", "arith.index_castui "});
    return widens ? any({"arith.extsi ", "arith.extui "}) : "arith.trunci ";
  };
  const string source = number();
  const string between = define(cast(is_wider) + source + " : " + type_ + " to " + other);
  return define(cast(!is_wider) + between + " : " + other + " to " + type_);
}

string RandomFunction::affine_expression() {
  const string sum = any({"s0", "s0 + s1", "s0 - s1", "s0 * 4 + s1", "s0 * s1", "s1 - 1", "8"});
  return "(" + sum + ")" + any({"", "", " floordiv 4", " ceildiv 3", " mod 4", " mod 6"});
}

string RandomFunction::index_operation() {
  const string first = number();
  const string operands = ")>()[" + first + ", " + number() + "]";
  const string map = " affine_map<()[s0, s1] -> (" + affine_expression();
  const string type = "tensor<?xf32>";
  const string tensor = any(visible_.tensors);
  switch (below(6)) {
    case 0:
    case 1:
      return define("affine.apply" + map + operands);
    case 2: {
      const string name = any({"affine.min", "affine.max"});
      return define(name + map + ", " + affine_expression() + operands);
    }
    case 3:
      visible_.tensors.push_back(define("tensor.extract_slice " + tensor + "[0] [" + first +
                                        "] [1] : " + type + " to " + type));
      break;
    case 4:
      visible_.tensors.push_back(define("tensor.concat dim(0) %t, " + tensor + " : (" + type +
                                        ", " + type + ") -> " + type));
      break;
    default:
      break;
  }
  return define("tensor.dim " + visible_.tensors.back() + ", " + constant(0) + " : " + type);
}

string RandomFunction::comparison() {
  const string predicate =
      any({"eq", "ne", "slt", "sle", "sle", "sgt", "sge", "sge", "ult", "ule", "ugt", "uge"});
  const string left = number();
  const string right = below(2) == 0 ? number() : constant(below(2) == 0 ? 0 : any_value());
  return define("arith.cmpi " + predicate + ", " + left + ", " + right + " : " + type_);
}

string RandomFunction::condition() {
  if (!visible_.conditions.empty() && below(6) == 0) return any(visible_.conditions);
  string result = comparison();
  if (below(4) == 0) {
    const string name = any({"andi ", "ori ", "ori ", "xori ", "cmpi slt, ", "cmpi ule, "});
    result = define("arith." + name + result + ", " + comparison() + " : i1");
  }
  return visible_.conditions.emplace_back(result);
}

void RandomFunction::body(int depth, const string& counter, bool yields) {
  const Visible outside = visible_;
  if (!counter.empty()) visible_.numbers.push_back(counter);
  text_ += " {\n";
  for (std::size_t left = 1 + below(5); left > 0; --left) statement(depth + 1);
  if (yields) text_ += "scf.yield " + number() + " : " + type_ + "\n";
  text_ += "}\n";
  visible_ = outside;
}

void RandomFunction::branch(int depth) {
  const bool is_affine = type_ == "index" && below(3) == 0;
  string result;
  if (is_affine) {
    const string side = affine_expression();
    text_ +=
        "affine.if affine_set<()[s0, s1] : (" + side + any({" >= 0", " == 0"}) + ")>()[%a, %b]";
  } else {
    const string test = condition();
    result = define("scf.if " + test + " -> " + type_);
  }
  body(depth, "", !is_affine);
  text_ += "else";
  body(depth, "", !is_affine);
  if (!is_affine) visible_.numbers.push_back(result);
}

void RandomFunction::loop(int depth) {
  const string begin = below(2) == 0 ? constant(0) : number();
  const string end = number();
  const string step = below(8) == 0 ? number() : constant(1 + below(2) * below(8));
  const string counter = "%i" + std::to_string(names_++);
  text_ += "scf.for " + counter + " = " + begin + " to " + end + " step " + step + " : " + type_;
  body(depth, counter, false);
}

void RandomFunction::statement(int depth) {
  const std::size_t kind = below(20);
  if (kind < 3) {
    const string test = condition();
    text_ += "cf.assert " + test + ", \"" + std::to_string(names_++) + "\"\n";
    return;
  }
  if (kind < 5 && depth < 2) return kind == 3 ? branch(depth) : loop(depth);
  string result;
  if (kind == 5) {
    const string test = condition();
    const string then = number();
    result = define("arith.select " + test + ", " + then + ", " + number() + " : " + type_);
  } else {
    result = kind == 6                       ? round_trip()
             : kind < 11 && type_ == "index" ? index_operation()
                                             : arithmetic();
  }
  visible_.numbers.push_back(result);
  if (below(2) == 0) text_ += "func.call @see(" + result + ") : (" + type_ + ") -> ()\n";
}

}  // namespace symshape::test
