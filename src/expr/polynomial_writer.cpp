#include "expr/polynomial_writer.hpp"

#include <algorithm>

namespace symshape::detail {
namespace {

// A longer sum is written term by term, as the search for a better form is not linear.
constexpr std::size_t kMaxSearchedTerms = 256;
constexpr int kMaxFactoringDepth = 10;

bool is_positive(const DraftTerm& term) { return term.coefficient.sign() > 0; }

void keep_shorter(Phrase& best, std::optional<Phrase> other) {
  if (other && other->operators < best.operators) best = *std::move(other);
}

// Multiplication is associative, so a product on the right needs no brackets.
Phrase times(Phrase left, Phrase right) {
  if (right.binding == Binding::product) right.binding = Binding::unary;
  return std::move(left).infix("*", Binding::product, right);
}

// The terms of `sum` other than its constant, with those of negative coefficient negated and apart.
std::pair<Draft, Draft> split_by_sign(const Draft& sum) {
  std::pair<Draft, Draft> sides;
  for (const DraftTerm& term : without_constant(sum)) {
    (is_positive(term) ? sides.first : sides.second)
        .push_back({abs(term.coefficient), term.factors});
  }
  return sides;
}

// The factor in most terms, if any is in two.
std::optional<std::uint32_t> commonest_factor(const Draft& sum) {
  std::vector<std::uint32_t> all;
  for (const DraftTerm& term : sum) {
    std::unique_copy(term.factors.begin(), term.factors.end(), std::back_inserter(all));
  }
  std::sort(all.begin(), all.end());
  std::optional<std::uint32_t> best;
  std::ptrdiff_t most = 1;
  for (auto run = all.begin(); run != all.end();) {
    const auto end = std::upper_bound(run, all.end(), *run);
    if (end - run > most) {
      most = end - run;
      best = *run;
    }
    run = end;
  }
  return best;
}

}  // namespace

std::uint32_t PolynomialWriter::add_factor(Phrase phrase) {
  const auto number = static_cast<std::uint32_t>(factors_.size());
  factors_.push_back({std::move(phrase), number});
  return number;
}

std::uint32_t PolynomialWriter::add_division(Draft dividend, const Integer& divisor) {
  const std::uint32_t factor =
      add_factor(write(dividend).infix("//", Binding::division, Phrase::number(divisor)));
  factors_[factor].dividend = std::move(dividend);
  factors_[factor].divisor = divisor;
  return factor;
}

std::uint32_t PolynomialWriter::add_shift(Phrase count) {
  const std::uint32_t factor = add_factor(Phrase{"1"}.shifted("<<", count));
  factors_[factor].shift_count = std::move(count);
  return factor;
}

std::uint32_t PolynomialWriter::remainder(Draft dividend, const Integer& modulus,
                                          std::uint32_t quotient) {
  const Integer constant = constant_of(dividend);
  add_constant(dividend, constant % modulus - constant);
  std::size_t hash = modulus.hash();
  for (const DraftTerm& term : dividend) {
    hash = 31 * hash + term.coefficient.hash();
    for (const std::uint32_t part : term.factors) hash = 1'000'003 * hash + part;
  }
  for (auto [old, end] = remainders_.equal_range(hash); old != end; ++old) {
    const Factor& known = factors_[old->second];
    if (known.modulus == modulus && known.reduced == dividend) return old->second;
  }
  const std::uint32_t factor =
      add_factor(best(dividend, 0).infix("%", Binding::division, Phrase::number(modulus)));
  factors_[factor].reduced = std::move(dividend);
  factors_[factor].modulus = modulus;
  factors_[factor].place = quotient;
  remainders_.emplace(hash, factor);
  return factor;
}

// With `quotient` being `dividend // modulus`, writes `modulus * quotient` in one term as
// `dividend - dividend % modulus`, if that cancels other terms.
bool PolynomialWriter::replace_quotient(Draft& sum, std::size_t term, std::uint32_t quotient,
                                        const Draft& dividend, const Integer& modulus) {
  DraftTerm multiplier = sum[term].without(quotient);
  if (!(multiplier.coefficient % modulus).is_zero()) return false;
  multiplier.coefficient = floordiv(multiplier.coefficient, modulus);
  Draft rest = sum;
  rest.erase(rest.begin() + static_cast<std::ptrdiff_t>(term));
  add_multiple(rest, multiplier, dividend);
  if (count_variable_terms(rest) + 1 >= count_variable_terms(sum)) return false;

  // x % m is also m - 1 - (-x - 1) % m, which is how `-n % 8` is held.
  const Draft reduced = with_remainders(dividend);
  Draft mirrored = negated(reduced);
  add_constant(mirrored, -1);
  Draft direct = rest;
  add_multiple(direct, multiplier, {{-1, {remainder(reduced, modulus, quotient)}}});
  add_multiple(rest, multiplier,
               {{1, {remainder(mirrored, modulus, quotient)}}, {1 - modulus, {}}});
  sum = flat(rest).operators < flat(direct).operators ? std::move(rest) : std::move(direct);
  return true;
}

bool PolynomialWriter::restore_remainder(Draft& sum, std::size_t term, std::uint32_t quotient) {
  const Factor& outer = factors_[quotient];
  if (outer.dividend.empty() || abs(sum[term].coefficient) == 1) return false;
  if (replace_quotient(sum, term, quotient, outer.dividend, outer.divisor)) return true;
  // Nested divisions fuse, so (x // a + k) % m holds (x + k*a) // (a*m).
  for (std::size_t other = 0; other < sum.size(); ++other) {
    for (const std::uint32_t factor : sum[other].factors) {
      const Factor& inner = factors_[factor];
      if (inner.dividend.empty() || factor == quotient ||
          inner.dividend[0].factors != outer.dividend[0].factors) {
        continue;
      }
      // The fused division may have lost a common divisor: `2*x // 5 // 4` is `x // 10`.
      const Draft variable = without_constant(inner.dividend);
      const Integer lost = abs(content_of(variable));
      const Draft kept = without_constant(outer.dividend);
      const Integer scale = floordiv(lost, abs(content_of(kept)));
      const Integer fused = scale * outer.divisor;
      if (fused <= inner.divisor || !(fused % inner.divisor).is_zero() ||
          !(lost % scale).is_zero() || divided(variable, scale) != kept) {
        continue;
      }
      const Integer shift = scale * constant_of(outer.dividend) - constant_of(inner.dividend);
      const Integer steps = ceildiv(shift, inner.divisor);
      if (steps * inner.divisor - shift >= scale) continue;
      Draft dividend{{1, {factor}}};
      add_constant(dividend, steps);
      if (replace_quotient(sum, term, quotient, dividend, floordiv(fused, inner.divisor))) {
        return true;
      }
    }
  }
  return false;
}

Draft PolynomialWriter::with_remainders(Draft sum) {
  if (sum.size() > kMaxSearchedTerms) return sum;
  // From the last term, since an outer remainder holds the terms of the inner ones.
  for (std::size_t term = sum.size(); term-- > 0;) {
    const std::vector<std::uint32_t> factors = sum[term].factors;
    const auto restores = [&](std::uint32_t factor) {
      return restore_remainder(sum, term, factor);
    };
    if (std::any_of(factors.begin(), factors.end(), restores)) term = sum.size();
  }
  return sum;
}

Phrase PolynomialWriter::product(const Integer& coefficient,
                                 const std::vector<std::uint32_t>& factors) {
  const auto is_shift = [&](std::uint32_t factor) {
    return factors_[factor].shift_count.has_value();
  };
  if (std::count_if(factors.begin(), factors.end(), is_shift) == 1) {
    std::vector<std::uint32_t> others = factors;
    std::erase_if(others, is_shift);
    const Factor& shift = factors_[*std::find_if(factors.begin(), factors.end(), is_shift)];
    return product(coefficient, others).shifted("<<", *shift.shift_count);
  }
  std::optional<Phrase> result;
  if (factors.empty() || abs(coefficient) != 1) result = Phrase::number(coefficient);
  for (auto run = factors.begin(); run != factors.end();) {
    const std::ptrdiff_t degree = std::upper_bound(run, factors.end(), *run) - run;
    Phrase factor = factors_[*run].phrase;
    if (degree > 1) factor = std::move(factor).infix("**", Binding::power, Phrase::number(degree));
    if (!result && coefficient == -1) factor = std::move(factor).prefixed("-", Binding::unary);
    result = result ? times(*std::move(result), std::move(factor)) : std::move(factor);
    run += degree;
  }
  return *std::move(result);
}

// Term by term: what is added, what is subtracted, and the constant. `stand_in` is written for the
// factors of the term `special`.
Phrase PolynomialWriter::flat(const Draft& sum, const DraftTerm* special, const Phrase* stand_in) {
  std::vector<const DraftTerm*> order;
  for (const DraftTerm& term : sum) order.push_back(&term);
  const bool adds_a_variable = std::any_of(sum.begin(), sum.end(), [](const DraftTerm& term) {
    return is_positive(term) && !term.factors.empty();
  });
  const auto rank = [&](const DraftTerm* term) {
    if (term->factors.empty()) return is_positive(*term) && !adds_a_variable ? 0 : 3;
    return is_positive(*term) ? 1 : 2;
  };
  const auto is_earlier = [&](std::uint32_t a, std::uint32_t b) {
    return std::pair(factors_[a].place, a) < std::pair(factors_[b].place, b);
  };
  std::sort(order.begin(), order.end(), [&](const DraftTerm* a, const DraftTerm* b) {
    if (rank(a) != rank(b)) return rank(a) < rank(b);
    if (a->factors.size() != b->factors.size()) return a->factors.size() > b->factors.size();
    return std::lexicographical_compare(a->factors.begin(), a->factors.end(), b->factors.begin(),
                                        b->factors.end(), is_earlier);
  });

  std::optional<Phrase> result;
  for (const DraftTerm* const term : order) {
    const Integer coefficient = result ? abs(term->coefficient) : term->coefficient;
    Phrase phrase = term == special ? *stand_in : product(coefficient, term->factors);
    if (term == special && coefficient != 1) {
      phrase = times(Phrase::number(coefficient), std::move(phrase));
    }
    result = result ? std::move(*result).infix(is_positive(*term) ? "+" : "-", Binding::sum, phrase)
                    : std::move(phrase);
  }
  return result ? *std::move(result) : Phrase{"0"};
}

// `(h + 1) // 2 - 1` as `(h - 1) // 2`, and `4 - (n + 1) // 2` as `(8 - n) // 2`.
std::optional<Phrase> PolynomialWriter::with_constant_in_division(const Draft& sum) {
  const Integer constant = constant_of(sum);
  if (constant.is_zero()) return std::nullopt;
  const Draft variable = without_constant(sum);
  for (const DraftTerm& term : variable) {
    if (term.factors.size() != 1 || !(constant % term.coefficient).is_zero()) continue;
    const Factor& division = factors_[term.factors[0]];
    if (constant_of(division.dividend).is_zero()) continue;
    Draft dividend = division.dividend;
    add_constant(dividend, floordiv(constant, term.coefficient) * division.divisor);
    const bool mirrors = variable.size() == 1 && term.coefficient == -1;
    if (mirrors) {
      dividend = negated(std::move(dividend));
      add_constant(dividend, division.divisor - 1);
    }
    // Searching the dividend again could take exponential time where divisions nest.
    const Phrase shifted = flat(with_remainders(std::move(dividend)))
                               .infix("//", Binding::division, Phrase::number(division.divisor));
    return mirrors ? shifted : flat(variable, &term, &shifted);
  }
  return std::nullopt;
}

// `sum` as `factor * with + others`, or as one product if `with` divides `others`.
std::optional<Phrase> PolynomialWriter::factored(const Draft& sum, int depth) {
  if (const Integer content = content_of(sum); abs(content) != 1) {
    return times(Phrase::number(content), best(divided(sum, content), depth + 1));
  }
  const std::optional<std::uint32_t> factor = commonest_factor(sum);
  if (!factor) {
    const Draft variable = without_constant(sum);
    const Integer content = content_of(variable);
    if (variable.size() < 2 || abs(content) == 1) return std::nullopt;
    const Integer constant = constant_of(sum);
    return factored(variable, depth)
        .value()
        .infix(constant.sign() > 0 ? "+" : "-", Binding::sum, Phrase::number(abs(constant)));
  }
  Draft with;
  Draft others;
  for (const DraftTerm& term : sum) {
    term.has(*factor) ? with.push_back(term.without(*factor)) : others.push_back(term);
  }
  Integer content = content_of(with);
  with = divided(std::move(with), content);
  if (std::optional<Draft> cofactor = exact_quotient(others, with)) {
    add_term(*cofactor, {content, {*factor}});
    Phrase first = best(*std::move(cofactor), depth + 1);
    return times(std::move(first), best(std::move(with), depth + 1));
  }
  const Phrase group = times(product(1, {*factor}), best(std::move(with), depth + 1));
  others.push_back({content, {add_factor(group)}});
  return best(std::move(others), depth + 1);
}

Phrase PolynomialWriter::best(Draft sum, int depth) {
  Phrase result = flat(sum);
  if (sum.size() < 2 || sum.size() > kMaxSearchedTerms) return result;
  keep_shorter(result, with_constant_in_division(sum));
  if (depth < kMaxFactoringDepth) keep_shorter(result, factored(sum, depth));
  return result;
}

Phrase PolynomialWriter::write(Draft sum) { return best(with_remainders(std::move(sum)), 0); }

// `left + offset op right`, with the offset on the side where it costs least.
Phrase PolynomialWriter::relation(const Draft& left, std::string_view op, const Draft& right,
                                  const Integer& offset) {
  const auto placed = [&](bool on_left) {
    Draft a = left;
    Draft b = right;
    on_left ? add_constant(a, offset) : add_constant(b, -offset);
    Phrase first = best(std::move(a), 0);
    return std::move(first).infix(op, Binding::comparison, best(std::move(b), 0));
  };
  const bool prefers_left = !right.empty() && offset.sign() > 0;
  Phrase result = placed(prefers_left);
  if (!offset.is_zero() && result.operators > 1) keep_shorter(result, placed(!prefers_left));
  return result;
}

Phrase PolynomialWriter::write_inequality(Draft sum) {
  sum = with_remainders(std::move(sum));
  const Integer constant = constant_of(sum);
  const auto [more, less] = split_by_sign(sum);
  if (less.empty()) return relation(more, ">=", {}, constant);
  if (more.empty()) return relation(less, "<=", {}, -constant);

  const bool is_strict = constant == -1;
  const Integer offset = is_strict ? Integer() : constant;
  const bool leads_with_less =
      less.size() != more.size() ? less.size() > more.size() : less[0].factors < more[0].factors;
  Phrase result = leads_with_less ? relation(less, is_strict ? "<" : "<=", more, -offset)
                                  : relation(more, is_strict ? ">" : ">=", less, offset);
  if (result.operators > 2)
    keep_shorter(result, relation(without_constant(sum), ">=", {}, constant));
  return result;
}

Phrase PolynomialWriter::write_equation(Draft sum, std::string_view op) {
  sum = with_remainders(std::move(sum));
  auto [left, right] = split_by_sign(sum);
  if (left.empty() || (right.size() == 1 && left.size() > 1)) {
    std::swap(left, right);
    sum = negated(std::move(sum));
  }
  const Integer constant = constant_of(sum);
  Phrase result = relation(left, op, right, constant);
  if (!right.empty() && result.operators > 2) {
    keep_shorter(result, relation(without_constant(sum), op, {}, constant));
  }
  return result;
}

}  // namespace symshape::detail
