#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>
#include <random>
#include <string>
#include <symshape/loops.hpp>
#include <vector>

#include "env/access.hpp"

namespace symshape::test {
namespace {

using detail::Integer;
using detail::SymAccess;

/// A nest over sizes `m` and `n`, which can be visited point by point.
class RandomNest {
 public:
  explicit RandomNest(unsigned seed) : random_(seed) {
    m_ = env_.symbol("m", {.min = below(2)});
    n_ = env_.symbol("n", {.min = below(3)});
  }

  /// Any loops, and any integer expression.
  std::string arbitrary_index() {
    if (below(4) == 0)
      env_.check(fact_ = env_.parse_bool(pick({"n % 2 == 0", "m <= n", "n % 4 == 0"})));
    add_loop("i", pick({"0", "0", "0", "-2", "m"}),
             pick({"n", "m * n", "7", "12", "n // 2", "2 * n + 1"}));
    add_loop("j", pick({"0", "0", "0", "1", "i - 1"}),
             pick({"m", "n", "4", "3", "i + 1", "min(3, n - i)"}));
    if (below(5) == 0)
      nest_.assume(body_ = env_.parse_bool(pick({"i + j < n", "i != j", "2 * j >= i", "j == m"})));
    return expression(3);
  }

  /// Permutes the digits of a flat index `rounds` times, and gives each a stride.
  std::string chain_of_views(int rounds, bool is_undone) {
    std::vector<std::string> extents(3);
    for (std::string& extent : extents) extent = pick({"m", "n", "2", "3", "(n + 1)"});
    add_loop("i", "0", extents[0] + " * " + extents[1]);
    add_loop("j", "0", extents[2]);
    std::vector<std::size_t> order{0, 1, 2};
    std::string index = "(i * " + extents[2] + " + j)";
    for (int round = 1; round <= rounds; ++round) {
      std::vector<std::string> digits(3);
      std::string below_it = "1";
      for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
        digits[*axis] = index + " // (" + below_it + ") % " + extents[*axis];
        below_it += " * " + extents[*axis];
      }
      std::swap(order[below(3)], order[below(3)]);
      std::swap(order[below(3)], order[below(3)]);
      if (is_undone && round == rounds) order = {0, 1, 2};
      index = "0";
      for (const std::size_t axis : order) {
        index = "(" + index + " * " + extents[axis] + " + " + digits[axis] + ")";
      }
    }
    return index;
  }

  const LoopNest& nest() const { return nest_; }
  const std::string& description() const { return description_; }

  /// Checks all answers at all points of small sizes. Returns whether the bounds were reached.
  bool check(SymInt index) {
    const SymInt simple = nest_.simplify(index);
    const IndexBounds bounds = nest_.bounds(index);
    const Loop& outer = nest_.loops()[0];
    const Loop& inner = nest_.loops()[1];
    const IndexBounds row = nest_.bounds(index, {inner.variable});
    const std::optional<SymInt> stride = nest_.stride(index, inner.variable);
    const SymBool fits = nest_.fits(index, 4);
    CAPTURE(simple.str());
    bool is_exact = bounds.min && bounds.max;
    for (const auto& [m, n] :
         {std::pair{0, 2}, {1, 0}, {1, 1}, {1, 4}, {2, 2}, {2, 3}, {3, 4}, {4, 2}}) {
      assign(m_, m);
      assign(n_, n);
      if (m < env_.bounds(m_).min || n < env_.bounds(n_).min || !holds(fact_)) continue;
      std::vector<Integer> values;
      for (Integer i = value(ends_[0]).value(); i < value(ends_[1]).value(); i += 1) {
        assign(outer.variable, i);
        std::optional<Integer> previous;
        for (Integer j = value(ends_[2]).value(); j < value(ends_[3]).value(); j += 1) {
          assign(inner.variable, j);
          const std::optional<Integer> here = holds(body_) ? value(index) : std::nullopt;
          if (here) {
            values.push_back(*here);
            const bool steps_right = !stride || !previous || value(*stride) == *here - *previous;
            const bool fits_right = !holds(fits) || (*here >= -8 && *here <= 7);
            if (value(simple) != here || !is_within(*here, bounds) || !is_within(*here, row) ||
                !steps_right || !fits_right) {
              FAIL("wrong at m = ", m, ", n = ", n, ", i = ", i.str(), ", j = ", j.str());
            }
          }
          previous = here;
        }
      }
      is_exact = is_exact && (values.empty() || (value(*bounds.min) == std::ranges::min(values) &&
                                                 value(*bounds.max) == std::ranges::max(values)));
    }
    return is_exact;
  }

 private:
  unsigned below(unsigned count) { return static_cast<unsigned>(random_() % count); }
  std::string pick(std::initializer_list<const char*> texts) {
    return texts.begin()[below(static_cast<unsigned>(texts.size()))];
  }

  void add_loop(const std::string& name, const std::string& begin, const std::string& end) {
    description_ += begin + " <= " + name + " < " + end + "; ";
    const SymInt first = ends_.emplace_back(nest_.parse_int(begin));
    nest_.loop(name, first, ends_.emplace_back(nest_.parse_int(end)));
  }

  std::string expression(int depth) {
    if (depth == 0)
      return pick({"i", "j", "i", "j", "m", "n", "1", "3", "(i * n + j)", "(4 * i + j)"});
    const std::string a = expression(depth - 1);
    const std::string b = expression(static_cast<int>(below(static_cast<unsigned>(depth))));
    const std::string size = pick({"2", "3", "4", "6", "m", "n", "n", "(m * n)", "(2 * n)",
                                   "(n + 1)", "-2", "(m - n)", "(j + 1)", "(n // 2)"});
    const std::vector<std::string> forms{
        a + " + " + b,
        a + " - " + b,
        a + " * " + size + " + " + b,
        a + " // " + size,
        a + " % " + size,
        a + " // " + size + " * " + b + " + " + a + " % " + size,
        a + " - " + a + " // " + size,
        pick({"min(", "max("}) + a + ", " + b + ")",
        a + " // " + size + " if " + size + " > 0 else " + b,
        a + " if " + b + " < " + size + " else " + size,
    };
    return "(" + forms[below(static_cast<unsigned>(forms.size()))] + ")";
  }

  detail::Env& inner() { return SymAccess::env(env_); }
  void assign(SymInt symbol, const Integer& number) {
    point_.assign(SymAccess::node(inner(), symbol), number);
  }
  std::optional<Integer> value(SymInt number) {
    return point_.integer(SymAccess::node(inner(), number));
  }
  bool holds(SymBool condition) {
    return point_.truth(SymAccess::holds(inner(), condition)) == true;
  }
  bool is_within(const Integer& number, const IndexBounds& bounds) {
    return (!bounds.min || value(*bounds.min).value_or(number + 1) <= number) &&
           (!bounds.max || value(*bounds.max).value_or(number - 1) >= number);
  }

  std::mt19937 random_;
  ShapeEnv env_{{.use_smt = false}};
  LoopNest nest_{env_};
  SymInt m_;
  SymInt n_;
  SymBool fact_ = true;
  SymBool body_ = true;
  std::vector<SymInt> ends_;
  std::string description_;
  detail::Evaluator point_;
};

/// `SYMSHAPE_LOOP_SAMPLES` asks for a longer run.
unsigned nest_samples(unsigned usual) {
  const char* wanted = std::getenv("SYMSHAPE_LOOP_SAMPLES");
  return wanted != nullptr ? static_cast<unsigned>(std::stoul(wanted)) : usual;
}

TEST_CASE("each answer about a random index holds at every point of its loops") {
  for (unsigned seed = 0; seed < nest_samples(40); ++seed) {
    RandomNest sample(seed);
    const std::string index = sample.arbitrary_index();
    INFO("seed ", seed, ": ", sample.description(), index);
    CHECK_NOTHROW(sample.check(sample.nest().parse_int(index)));
  }
}

TEST_CASE("a random chain of views has exact bounds, and collapses if it is undone") {
  for (unsigned seed = 0; seed < nest_samples(24); ++seed) {
    RandomNest sample(seed);
    const bool is_undone = seed % 2 == 0;
    const std::string text = sample.chain_of_views(2, is_undone);
    INFO("seed ", seed, ": ", sample.description(), text);
    const SymInt index = sample.nest().parse_int(text);
    const std::string simple = sample.nest().simplify(index).str();
    CAPTURE(simple);
    CHECK(sample.check(index));
    if (is_undone) CHECK(simple.find_first_of("/%") == std::string::npos);
  }
}

}  // namespace
}  // namespace symshape::test
