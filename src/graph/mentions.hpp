#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <symshape/graph/parts.hpp>
#include <vector>

// Finds symbols in the text of a formula, without an environment.

namespace symshape::graph {

/// The first name of a symbol that begins at `from` or later, as a part of `text`.
std::optional<std::string_view> next_mention(std::string_view text, std::size_t from = 0);
/// Whether `text` is one symbol and nothing else.
bool is_symbol(std::string_view text);
/// Each once, in order of first mention.
std::vector<std::string_view> symbols_in(std::string_view text);
/// `text` with each symbol replaced by what `rename` makes of it.
std::string with_renamed_symbols(std::string_view text,
                                 const std::function<std::string(std::string_view)>& rename);

/// A number in the type of a value: a size, a stride, the offset, or a number's own value.
struct TypePlace {
  const ValueInfo& value;
  const Formula& formula;
  std::optional<Source::Step> step;
  std::int64_t dim = 0;

  bool is_size() const { return step == Source::Step::size; }
  /// As in `x.size(0)`.
  Source source() const;
};

/// Calls `visit` on each `TypePlace` of `value`.
template <class Visit>
void for_each_place(const ValueInfo& value, Visit&& visit) {
  if (!value.type) return;
  const ValueType& type = *value.type;
  if (value.kind != Value::Kind::tensor) {
    for (const Formula& number : type.contents) visit(TypePlace{value, number});
    return;
  }
  for (std::int64_t dim = 0; dim < std::ssize(type.sizes); ++dim) {
    visit(TypePlace{value, type.sizes[dim], Source::Step::size, dim});
  }
  for (std::int64_t dim = 0; dim < std::ssize(type.strides); ++dim) {
    visit(TypePlace{value, type.strides[dim], Source::Step::stride, dim});
  }
  visit(TypePlace{value, type.offset, Source::Step::storage_offset});
}

/// The same for all inputs of a graph: first their sizes and numbers, then strides and offsets.
template <class Visit>
void for_each_input_place(const GraphParts& parts, Visit&& visit) {
  for (const bool first_pass : {true, false}) {
    for (const Operand& input : parts.body.inputs) {
      for_each_value(input, [&](ValueId id) {
        for_each_place(parts.values[id], [&](const TypePlace& place) {
          if ((place.is_size() || !place.step) == first_pass) visit(place);
        });
      });
    }
  }
}

}  // namespace symshape::graph
