#include "ops/listed/list.hpp"

#include <cstdint>
#include <iterator>

namespace symshape::detail {
namespace {

/// Texts are offsets and not pointers, so that loading the library touches none of the table.
struct Row {
  std::uint32_t key;
  std::uint32_t signature;
  std::uint16_t origin;
  Form form;
  bool composite = false;
};

#include "ops/listed/operators.inc"

constexpr std::string_view kDefaultOverload = ".default";

/// The name without `.default`.
std::string_view key_of(std::size_t number) {
  return {kKeys + kRows[number].key, kKeys + kRows[number + 1].key};
}

std::uint32_t fnv_1a(std::string_view text, std::uint32_t hash = 2166136261U) {
  for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 16777619U;
  return hash;
}

}  // namespace

// The backward operators of attention get what their forward calls left undefined.
bool Listed::may_be_undefined(const Parameter& parameter) {
  return parameter.name.starts_with("cum_seq_") || parameter.name == "attn_bias";
}

bool Listed::is_composite() const { return kRows[number_].composite; }

std::size_t Listed::count() { return std::size(kRows) - 1; }

std::optional<Listed> Listed::find(std::string_view name) {
  const std::size_t dot = name.find('.');
  if (dot == std::string_view::npos) return std::nullopt;
  return find(name.substr(0, dot), name.substr(dot + 1));
}

std::optional<Listed> Listed::find(std::string_view space, std::string_view overload) {
  if (overload.ends_with(kDefaultOverload)) {
    overload.remove_suffix(kDefaultOverload.size());
    if (overload.find('.') != std::string_view::npos) return std::nullopt;
  }
  for (std::uint32_t slot = fnv_1a(overload, fnv_1a(".", fnv_1a(space)));; ++slot) {
    const std::size_t taken = kSlots[slot % std::size(kSlots)];
    if (taken == 0) return std::nullopt;
    const std::string_view key = key_of(taken - 1);
    if (key.size() == space.size() + 1 + overload.size() && key.ends_with(overload) &&
        key.starts_with(space) && key[space.size()] == '.') {
      return Listed(taken - 1);
    }
  }
}

std::string Listed::name() const {
  const std::string_view key = key_of(number_);
  std::string name;
  name.reserve(key.size() + kDefaultOverload.size());
  name += key;
  if (key.find('.') == key.rfind('.')) name += kDefaultOverload;
  return name;
}

std::string Listed::schema() const {
  const std::string_view key = key_of(number_);
  return std::string(key.substr(key.find('.') + 1))
      .append(kSignatures + kRows[number_].signature, kSignatures + kRows[number_ + 1].signature);
}

Form Listed::form() const { return kRows[number_].form; }
Listed Listed::origin() const { return Listed(kRows[number_].origin); }

}  // namespace symshape::detail
