#pragma once

#include <string>
#include <string_view>
#include <symshape/error.hpp>
#include <vector>

#include "io/input.hpp"
#include "io/json.hpp"

// The stored form as plain text fields, and its JSON. An empty field is a missing one.

namespace symshape::detail {

struct StoredSymbol {
  std::string name;
  bool is_float = false;
  std::string min;
  std::string max;
  std::string hint;
  std::string source;
  std::string origin;
  /// An input without a hint. Any other symbol without one is unbacked.
  bool is_hintless_input = false;
};

struct StoredBinding {
  std::string source;
  std::string value;
};

struct StoredCondition {
  std::string text;
  std::string origin;
  bool layout_only = false;
};

struct StoredForm {
  std::vector<StoredSymbol> symbols;
  std::vector<StoredBinding> bindings;
  std::vector<StoredCondition> guards;
  std::vector<StoredCondition> asserts;
  std::vector<StoredCondition> promises;
};

std::string write_form(const StoredForm& form);
/// Throws `invalid_file`, or `limit`.
StoredForm read_form(io::Input& input);
/// The lists alone, without a look at the version or the hash.
StoredForm read_fields(io::Json root);
std::string cache_key(const StoredForm& form);
Error damaged(std::string_view why);

}  // namespace symshape::detail
