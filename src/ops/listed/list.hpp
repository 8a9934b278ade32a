#pragma once

// PyTorch's own list of the overloads that an exported or a training graph can hold.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <symshape/operator.hpp>

namespace symshape::detail {

/// An overload of the list. They are numbered from 0, by name.
class Listed {
 public:
  static std::size_t count();
  /// Takes `aten.add.Tensor`, and `aten.relu` with or without `.default`.
  static std::optional<Listed> find(std::string_view name);
  static std::optional<Listed> find(std::string_view space, std::string_view overload);

  /// Whether graphs pass none for this parameter, although its schema may not allow it.
  static bool may_be_undefined(const Parameter& parameter);

  explicit Listed(std::size_t number) : number_(number) {}

  std::size_t number() const { return number_; }
  /// As `Operator::name` and `Operator::schema` give them.
  std::string name() const;
  std::string schema() const;
  /// How its rule follows from that of its `origin`, which for a plain overload is itself.
  Form form() const;
  Listed origin() const;
  /// Whether eager has no kernel for it, and only calls other operators.
  bool is_composite() const;

 private:
  std::size_t number_;
};

}  // namespace symshape::detail
