#include <doctest/doctest.h>

#include <random>
#include <set>
#include <symshape/inspect.hpp>
#include <symshape/layout_questions.hpp>

#include "support/errors.hpp"

using namespace symshape;
using enum LayoutProperty;

namespace {

std::string text(const Ints& order) { return str(Dims(order.begin(), order.end())); }

/// The place of each element of a concrete layout.
std::multiset<std::int64_t> places(const Layout& layout) {
  std::multiset<std::int64_t> found = {layout.offset.concrete().value()};
  for (std::int64_t dim = 0; dim < layout.rank(); ++dim) {
    std::multiset<std::int64_t> longer;
    for (std::int64_t index = 0; index < layout.sizes[dim].concrete().value(); ++index) {
      for (const std::int64_t place : found) {
        longer.insert(place + index * layout.strides[dim].concrete().value());
      }
    }
    found = longer;
  }
  return found;
}

bool really_overlaps(const Layout& layout) {
  const std::multiset<std::int64_t> all = places(layout);
  return std::set(all.begin(), all.end()).size() < all.size();
}

bool really_dense(const Layout& layout) {
  const std::multiset<std::int64_t> all = places(layout);
  return all.empty() ||
         (!really_overlaps(layout) && *all.rbegin() - *all.begin() + 1 == std::ssize(all));
}

Layout random_layout(std::mt19937& random, SymInt n) {
  Layout layout{.offset = random() % 8};
  const auto number = [&](unsigned below) {
    return random() % 3 == 0 ? n : SymInt(random() % below);
  };
  for (auto left = random() % 4; left > 0; --left) {
    const SymInt size = number(4);
    const SymInt stride = number(5);
    layout.insert(0, size, stride * (1 + random() % 2));
  }
  return layout;
}

Layout at(Layout layout, std::int64_t n) {
  for (Dims* dims : {&layout.sizes, &layout.strides}) {
    for (SymInt& dim : *dims) dim = evaluate(dim, {{"n", n}}).value();
  }
  return layout;
}

}  // namespace

TEST_CASE("layout questions are decided on unbacked sizes") {
  ShapeEnv env;
  const SymInt u = env.unbacked("u", {.min = 0});
  const SymInt v = env.unbacked("v", {.min = 0});
  const Layout last = dense_layout({u, 3, v, 5}, MemoryFormat::channels_last);
  CHECK(known(env, last, channels_last) == Truth::yes);
  CHECK(known(env, last, channels_last_3d) == Truth::no);
  CHECK(guard(env, last, dense));
  CHECK(known_overlap(env, last) == Truth::no);
  CHECK(text(guard_stride_order(env, last)) == "[0, 2, 3, 1]");
  CHECK(guard(env, dense_layout({u, v}), contiguous));
  CHECK(known(env, last, fits_32_bits) == Truth::unknown);
  CHECK(test::error_kind_of([&] { guard(env, last, contiguous); }) == "data_dependent");
  CHECK(test::error_kind_of([&] {
          guard_stride_order(env, {{2, 2}, {u, v}});
        }) == "data_dependent");
  CHECK(env.guards().empty());
}

TEST_CASE("only the guarding form of a layout question records anything") {
  ShapeEnv env;
  const SymInt n = env.symbol("n", {.min = 2, .hint = 6});
  const Layout rows{{4, 6}, {n, 1}};
  CHECK(known(env, rows, dense) == Truth::unknown);
  CHECK(known_overlap(env, rows) == Truth::unknown);
  CHECK(env.guards().empty());
  CHECK(guard_overlap(env, rows) == Truth::no);
  CHECK(env.guards().at(0).text == "n >= 6");
  CHECK(guard(env, rows, dense));
  CHECK(env.guards().at(0).text == "n == 6");
}

TEST_CASE("32-bit indices must reach both the count and the last place") {
  ShapeEnv env;
  constexpr std::int64_t kHalf = std::int64_t{1} << 30;
  CHECK(guard(env, dense_layout({2 * kHalf - 1}), fits_32_bits));
  CHECK_FALSE(guard(env, {{2, kHalf}, {0, 1}}, fits_32_bits));
  CHECK_FALSE(guard(env, {{3}, {kHalf}}, fits_32_bits));
  CHECK(guard(env, {{0, 3}, {1, kHalf}}, fits_32_bits));
}

TEST_CASE("slices of one matrix overlap only if they share elements") {
  ShapeEnv env;
  const SymInt rows = env.unbacked("rows", {.min = 1});
  const Tensor matrix(dense_layout({rows, 6}), DType::float32);
  const auto columns = [&](std::int64_t first) { return matrix.view({{rows, 3}, {6, 1}, first}); };
  CHECK(known_overlap(env, columns(0), columns(3)) == Truth::no);
  CHECK(known_overlap(env, matrix, columns(3)) == Truth::yes);
  CHECK(known_overlap(env, matrix, Tensor(matrix.layout(), DType::float32)) == Truth::no);
}

TEST_CASE("answers about layouts agree with counting places, wherever their guards accept") {
  std::mt19937 random(1);
  int decided = 0;
  for (int sample = 0; sample < 250; ++sample) {
    ShapeEnv env({.use_smt = false});
    const SymInt n = env.symbol("n", {.min = 0, .hint = random() % 5});
    const Layout layout = random_layout(random, n);
    const Layout other = random_layout(random, n);
    CAPTURE(sample);
    const Storage storage(4000);
    // Each question is asked alone, so that one's guards do not cover for another's.
    const auto check = [&](auto ask, auto holds) {
      const ShapeEnv::Transaction undo(env);
      const auto answer = ask();
      for (std::int64_t value = 0; value < 7; ++value) {
        SymBool all = true;
        for (const Guard& guard : env.recorded_guards()) all = all && guard.condition;
        if (accepts(all, {{"n", value}})) CHECK(holds(answer, at(layout, value), at(other, value)));
      }
    };
    check([&] { return guard(env, layout, dense); },
          [](bool answer, const Layout& real, const Layout&) {
            return answer == really_dense(real);
          });
    check([&] { return guard_overlap(env, layout); },
          [&](Truth answer, const Layout& real, const Layout&) {
            decided += answer != Truth::unknown ? 1 : 0;
            return answer == Truth::unknown || (answer == Truth::yes) == really_overlaps(real);
          });
    check(
        [&] {
          return guard_overlap(env, {storage, layout, DType::int32},
                               {storage, other, DType::int32});
        },
        [](Truth answer, const Layout& a, const Layout& b) {
          const std::multiset<std::int64_t> first = places(a);
          bool shared = false;
          for (const std::int64_t place : places(b)) shared = shared || first.contains(place);
          return answer == Truth::unknown || (answer == Truth::yes) == shared;
        });
    check([&] { return guard_stride_order(env, layout); },
          [](const Ints& order, const Layout& real, const Layout&) {
            SymBool falling = true;
            SymInt last = 1000;
            for (const std::int64_t dim : order) {
              if (real.sizes[dim].is(1)) continue;
              falling = falling && real.strides[dim] <= last;
              last = real.strides[dim];
            }
            return (falling || is_empty(real.sizes)).is(true);
          });
  }
  CHECK(decided > 1000);
}
