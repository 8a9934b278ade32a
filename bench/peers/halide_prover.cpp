// Reads the lines that halide_guards.py writes, and prints a verdict for each. Last comes the CPU
// time that was spent in `can_prove`. Nodes are made directly, so nothing is folded off the clock.

#include <Halide.h>

#include <ctime>
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

namespace {

using Halide::Expr;
namespace ir = Halide::Internal;

const std::map<std::string, Expr (*)(Expr, Expr)> kBinary = {
    {"+", ir::Add::make}, {"-", ir::Sub::make},   {"*", ir::Mul::make},   {"/", ir::Div::make},
    {"%", ir::Mod::make}, {"min", ir::Min::make}, {"max", ir::Max::make}, {"&", ir::And::make},
    {"|", ir::Or::make},  {"==", ir::EQ::make},   {"!=", ir::NE::make},   {"<", ir::LT::make},
    {"<=", ir::LE::make}, {">", ir::GT::make},    {">=", ir::GE::make}};

struct Goal {
  ir::Scope<ir::Interval> bounds;
  std::vector<Expr> stack;  // In the end, the assumptions and then the query.

  Expr pop() {
    const Expr top = stack.back();
    stack.pop_back();
    return top;
  }

  void take(const std::string& word) {
    if (word[0] == '#') return stack.push_back(Expr(std::stoi(word.substr(1))));
    if (word[0] == '$') return stack.push_back(ir::Variable::make(Halide::Int(32), word.substr(1)));
    if (word == "true") return stack.push_back(ir::const_true());
    if (word == "false") return stack.push_back(ir::const_false());
    const Expr last = pop();
    if (word == "!") return stack.push_back(ir::Not::make(last));
    const Expr before = pop();
    if (word == "?") return stack.push_back(ir::Select::make(pop(), before, last));
    if (word != "from" && word != "to") return stack.push_back(kBinary.at(word)(before, last));
    const std::string& name = before.as<ir::Variable>()->name;
    if (!bounds.contains(name)) bounds.push(name, ir::Interval::everything());
    (word == "from" ? bounds.ref(name).min : bounds.ref(name).max) = last;
  }
};

double cpu_seconds() {
  timespec time{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

}  // namespace

int main() {
  double spent = 0;
  for (std::string line; std::getline(std::cin, line);) {
    Goal goal;
    std::istringstream words(line);
    for (std::string word; words >> word;) goal.take(word);
    const char* verdict = "unknown";
    if (!goal.stack.empty()) {
      Expr always = goal.pop();
      Expr never = ir::Not::make(always);
      for (const Expr& assumption : goal.stack) {
        always = ir::Or::make(ir::Not::make(assumption), always);
        never = ir::Or::make(ir::Not::make(assumption), never);
      }
      spent -= cpu_seconds();
      if (ir::can_prove(always, goal.bounds)) {
        verdict = "true";
      } else if (ir::can_prove(never, goal.bounds)) {
        verdict = "false";
      }
      spent += cpu_seconds();
    }
    std::cout << verdict << '\n';
  }
  std::cout << spent << '\n';
}
