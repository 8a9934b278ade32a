#include "frontend/key_names.hpp"

#include <cmath>

namespace symshape::frontend {
namespace {

std::string text_of_real(double real, const Source& source) {
  if (std::isnan(real)) throw Break(BreakReason::unsupported_use, source, "NaN cannot be a key");
  const bool is_whole = real == std::trunc(real) && real >= -0x1p63 && real < 0x1p63;
  return is_whole ? std::to_string(static_cast<std::int64_t>(real)) : Value(real).str();
}

std::string text_of_scalar(const Value& scalar, const Source& source) {
  switch (scalar.kind()) {
    case Value::Kind::boolean:
      return Value(scalar.as_int()).str();
    case Value::Kind::floating:
      return text_of_real(scalar.as_float().concrete().value_or(0), source);
    case Value::Kind::complex: {
      const auto [real, imag] = scalar.as_complex();
      return text_of_real(real, source) + (imag == 0 ? "" : "j" + text_of_real(imag, source));
    }
    case Value::Kind::string:
      return "'" + std::string(scalar.as_string());
    default:
      return scalar.str();
  }
}

bool is_key_by_identity(HostKind kind) {
  return kind == HostKind::tensor || kind == HostKind::module || kind == HostKind::object ||
         kind == HostKind::function;
}

bool host_finds_equal(Host& host, const HostValue& opaque, const HostValue& other) {
  const HostValue equal = opaque->follow(Source::named("key").attribute("__eq__"));
  const HostValue answer = equal ? host.call(equal, {other}, {}) : nullptr;
  return answer && answer->kind() == HostKind::boolean && answer->scalar().as_bool().is(true);
}

}  // namespace

std::string KeyNames::name_of(Host& host, const HostValue& key, const Source& source,
                              std::size_t depth) {
  const HostKind kind = key->kind();
  if (is_scalar(kind)) return name_of_scalar(host, key, source);
  if (kind == HostKind::literal || kind == HostKind::enum_member) return name_of_opaque(host, key);
  // A tuple is held strongly, so it may hold nothing that should be free to die.
  if (is_class(kind) || kind == HostKind::builtin || (depth == 0 && is_key_by_identity(kind))) {
    return "@" + std::to_string(reinterpret_cast<std::uintptr_t>(key->address()));
  }
  if (kind != HostKind::tuple || depth >= kMaxKeyNesting) {
    throw Break(BreakReason::unsupported_use, source,
                key->name() + (depth == 0 ? " cannot be a key" : " cannot be inside a key"));
  }
  std::string name = "(";
  for (std::int64_t i = 0; i < key->length(); ++i) {
    const std::string item = name_of(host, item_of(*key, i), source, depth + 1);
    name += std::to_string(item.size()) + ":" + item;
  }
  return name;
}

std::string KeyNames::name_of_scalar(Host& host, const HostValue& key, const Source& source) {
  const std::string text = text_of_scalar(key->scalar(), source);
  if (const auto known = scalars_.find(text); known != scalars_.end()) return known->second.name;
  Named named{key, text};
  for (const Named& other : opaque_) {
    if (host_finds_equal(host, other.key, key)) named.name = other.name;
  }
  return scalars_.emplace(text, std::move(named)).first->second.name;
}

std::string KeyNames::name_of_opaque(Host& host, const HostValue& key) {
  const Remembered wanted(key);
  for (const Named& other : opaque_) {
    if (wanted.matches(*other.key)) return other.name;
  }
  Named named{key, "#" + std::to_string(opaque_.size())};
  for (const Named& other : opaque_) {
    if (host_finds_equal(host, key, other.key)) named.name = other.name;
  }
  for (const auto& [text, other] : scalars_) {
    if (host_finds_equal(host, key, other.key)) named.name = other.name;
  }
  return opaque_.emplace_back(std::move(named)).name;
}

}  // namespace symshape::frontend
