#include "frontend/checks.hpp"

#include <bit>
#include <cmath>

namespace symshape::frontend {
namespace {

bool same_bits(double a, double b) {
  return std::bit_cast<std::uint64_t>(a) == std::bit_cast<std::uint64_t>(b) ||
         (std::isnan(a) && std::isnan(b));
}

bool same_scalar(const Value& a, const Value& b) {
  if (a.kind() != b.kind()) return false;
  switch (a.kind()) {
    case Value::Kind::none:
      return true;
    case Value::Kind::boolean:
      return a.as_bool().identical(b.as_bool());
    case Value::Kind::integer:
      return a.as_int().identical(b.as_int());
    case Value::Kind::floating:
      return same_bits(a.as_float().concrete().value_or(0), b.as_float().concrete().value_or(0));
    case Value::Kind::complex:
      return same_bits(a.as_complex().real, b.as_complex().real) &&
             same_bits(a.as_complex().imag, b.as_complex().imag);
    case Value::Kind::string:
      return a.as_string() == b.as_string();
    case Value::Kind::dtype:
      return a.as_dtype() == b.as_dtype();
    default:
      return a.str() == b.str();
  }
}

bool is_singleton(HostKind kind) {
  return kind == HostKind::none || kind == HostKind::boolean || kind == HostKind::enum_member;
}

}  // namespace

bool is_scalar(HostKind kind) { return kind <= HostKind::scalar; }
bool is_literal(HostKind kind) { return kind <= HostKind::constant_like; }

HostValue item_of(const HostObject& sequence, std::int64_t index) {
  HostValue item = sequence.follow(Source::named("items").item(index));
  if (!item) throw Error(ErrorKind::misuse, "the host's sequence is shorter than its length");
  return item;
}

std::string show(const HostValue& value) {
  if (!value) return "missing";
  const HostKind kind = value->kind();
  if (is_scalar(kind)) return value->scalar().str();
  if (kind == HostKind::list || kind == HostKind::tuple || kind == HostKind::dict) {
    return "a " + value->type()->name() + " of length " + std::to_string(value->length());
  }
  if (kind != HostKind::tensor && kind != HostKind::array) return value->name();
  const TensorMetadata metadata = value->tensor()->metadata();
  return "a " + std::string(name(metadata.dtype)) + " " + value->type()->name() + " of rank " +
         std::to_string(metadata.sizes.size()) + " on " + name(metadata.device) +
         (metadata.requires_grad ? " that requires grad" : "");
}

Remembered::Remembered(const HostValue& value) : address_(value->address()) {
  if (is_literal(value->kind())) {
    literal_ = value;
  } else {
    weak_ = value->weak();
  }
}

Remembered Remembered::key(const HostValue& value, std::size_t depth) {
  if (value->kind() != HostKind::tuple || depth >= kMaxKeyNesting) return Remembered(value);
  Remembered tuple;
  tuple.items_.emplace_back(value->type());
  for (std::int64_t i = 0; i < value->length(); ++i)
    tuple.items_.push_back(key(item_of(*value, i), depth + 1));
  return tuple;
}

bool Remembered::equals(const HostObject& value) const {
  const HostKind kind = value.kind();
  if (literal_) {
    if (kind != literal_->kind()) return false;
    if (is_scalar(kind)) return same_scalar(literal_->scalar(), value.scalar());
    return literal_->type_address() == value.type_address() && literal_->equals(value);
  }
  bool same = kind == HostKind::tuple && value.length() + 1 == std::ssize(items_) &&
              items_[0].is_at(value.type_address());
  for (std::int64_t i = 1; same && i < std::ssize(items_); ++i)
    same = items_[i].matches(*item_of(value, i - 1));
  return same;
}

bool Remembered::operator==(const Remembered& other) const {
  if (other.address_ == nullptr) return address_ == nullptr && items_ == other.items_;
  const HostValue value = other.get();
  return value && address_ != nullptr && matches(*value);
}

ValueCheck::ValueCheck(Kind check_kind, Source checked, const HostValue& value)
    : kind(check_kind), source(std::move(checked)), text(source.str()) {
  if (fixes_type()) {
    host_kind_ = value->kind();
    type_ = Remembered(value->type());
    if (host_kind_ == HostKind::symbolic_number) number_kind_ = value->scalar().kind();
  }
  switch (kind) {
    case Kind::type:
      text = "type(" + text + ") is " + value->type()->name();
      break;
    case Kind::identity:
    case Kind::equals:
      expected_.emplace_back(value);
      text += kind == Kind::equals ? " == " + show(value) : " is the same " + value->name();
      break;
    case Kind::length:
      count_ = value->length();
      text += " is a " + value->type()->name() + " of length " + std::to_string(count_);
      break;
    case Kind::keys:
      text += " has the keys [";
      for (const HostValue& key : value->keys()) {
        text += (expected_.empty() ? "" : ", ") + show(key);
        expected_.push_back(Remembered::key(key));
      }
      text += ']';
      break;
    case Kind::present:
      text += " exists";
      break;
    case Kind::absent:
      text += " is missing";
      break;
    case Kind::ordinary:
      text += " is not None, a boolean or an enum member";
      break;
    case Kind::tensor: {
      TensorFacts facts;
      value->read_facts(facts);
      count_ = static_cast<std::int64_t>(facts.sizes.size());
      tag_ = std::move(facts.tag);
      text += " is " + show(value);
      break;
    }
  }
}

bool ValueCheck::fixes_type() const {
  return kind != Kind::present && kind != Kind::absent && kind != Kind::ordinary;
}

bool ValueCheck::holds(const HostObject* value, HostKind value_kind) const {
  if (value == nullptr || kind == Kind::absent) return value == nullptr && kind == Kind::absent;
  if (kind == Kind::present) return true;
  if (kind == Kind::ordinary) return !is_singleton(value_kind);
  if (value_kind != host_kind_ || !type_.is_at(value->type_address())) return false;
  if (host_kind_ == HostKind::symbolic_number && value->scalar().kind() != number_kind_)
    return false;
  switch (kind) {
    case Kind::identity:
    case Kind::equals:
      return expected_[0].matches(*value);
    case Kind::length:
      return value->length() == count_;
    case Kind::keys: {
      const HostValues keys = value->keys();
      bool same = keys.size() == expected_.size();
      for (std::size_t i = 0; same && i < keys.size(); ++i) same = expected_[i].matches(*keys[i]);
      return same;
    }
    default:
      return true;
  }
}

std::string AliasCheck::text() const {
  std::string text;
  for (const Source& source : sources) text += (text.empty() ? "" : ", ") + source.str();
  return text + (same ? " are one object" : " are distinct objects");
}

std::string FrameCheck::text() const {
  std::string text = modes.grad ? "grad mode is on" : "grad mode is off";
  if (modes.inference) text += ", in inference mode";
  if (modes.autocast) text += ", with autocast to " + std::string(name(*modes.autocast));
  for (const LevelState& level : transforms) text += ", under " + level.kind;
  if (settings != 0) text += ", with the host's settings " + std::to_string(settings);
  return text;
}

}  // namespace symshape::frontend
