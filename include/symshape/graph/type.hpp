#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <symshape/export.hpp>
#include <symshape/shape_env.hpp>
#include <symshape/source.hpp>
#include <symshape/value.hpp>
#include <vector>

// What a graph states about a value. None of it belongs to an environment.

namespace symshape {

/// An integer, or the text of an expression over a graph's symbols, such as `2 * n + 1`.
class SYMSHAPE_API Formula {
 public:
  template <std::integral Int>
  Formula(Int number) : number_(static_cast<std::int64_t>(number)) {}
  Formula(std::string_view text);
  Formula(const std::string& text) : Formula(std::string_view(text)) {}
  Formula(const char* text) : Formula(std::string_view(text)) {}
  /// The formula of a number, which may be symbolic.
  static Formula of(const Value& number);
  /// Stands where a file does not say.
  static Formula unknown();

  std::optional<std::int64_t> number() const {
    return text_ ? std::nullopt : std::optional(number_);
  }
  bool is_unknown() const { return text_ && text_->empty(); }
  /// Empty for an integer. Copies of a formula share their text, which is then parsed once.
  std::string_view text() const SYMSHAPE_BORROWS { return text_ ? *text_ : std::string_view(); }
  /// `?` if it is unknown.
  std::string str() const;

 private:
  std::int64_t number_ = 0;
  std::shared_ptr<const std::string> text_;
};

using Formulas = std::vector<Formula>;

/// The layout of a tensor, or the value of a number.
struct SYMSHAPE_API ValueType {
  DType dtype = DType::float32;
  Formulas sizes;
  /// Empty for a contiguous tensor.
  Formulas strides;
  Formula offset = 0;
  Device device;
  TensorKind kind = TensorKind::strided;
  bool requires_grad = false;
  /// The elements of a small tensor, if they are known. For a number, its one value.
  Formulas contents;
  /// See `Layout::promised`.
  bool strides_promised = true;

  /// The type of a tensor or a number, over the names of its environment's symbols.
  static ValueType of(const Value& value);
};

/// A size or a number that the caller of a graph chooses.
struct GraphSymbol {
  std::string name;
  Bounds bounds;
  /// Its value in an example, or none if there was no example.
  Value hint;
  /// Where a caller reads it. By default, the first place in the inputs where it stands alone.
  Source source;
  bool is_float = false;
};

}  // namespace symshape
