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
  try {
    return show(*value, value->tensor()->metadata());
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::unsupported) throw;
    return "a " + value->type()->name() + " of a sort that is not modelled";
  }
}

std::string show(const HostObject& tensor, const TensorMetadata& metadata) {
  return "a " + std::string(name(metadata.dtype)) + " " + tensor.type()->name() + " of rank " +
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

std::string Remembered::text() const {
  if (address_ == nullptr) return "a tuple";
  const HostValue value = get();
  return value ? show(value) : "an object that has died";
}

ValueCheck::ValueCheck(Kind check_kind, Source checked, const HostValue& value,
                       std::string described)
    : kind(check_kind), source(std::move(checked)), described_(std::move(described)) {
  if (!fixes_type()) return;
  host_kind_ = value->kind();
  type_ = Remembered(value->type());
  if (host_kind_ == HostKind::symbolic_number) number_kind_ = value->scalar().kind();
  if (kind == Kind::identity || kind == Kind::equals) expected_.emplace_back(value);
  if (kind == Kind::length) count_ = value->length();
  if (kind == Kind::keys) {
    for (const HostValue& key : value->keys()) expected_.push_back(Remembered::key(key));
  }
  if (kind == Kind::tensor) {
    TensorFacts facts;
    value->read_facts(facts);
    count_ = static_cast<std::int64_t>(facts.sizes.size());
    tag_ = std::move(facts.tag);
  }
}

std::string ValueCheck::text(const std::string& subject) const {
  switch (kind) {
    case Kind::type:
      return "type(" + subject + ") is " + type_.text();
    case Kind::identity:
      return subject + " is the same " + expected_[0].text();
    case Kind::equals:
      return subject + " == " + expected_[0].text();
    case Kind::length:
      return subject + " is a " + type_.text() + " of length " + std::to_string(count_);
    case Kind::keys: {
      std::string keys;
      for (const Remembered& key : expected_) keys += (keys.empty() ? "" : ", ") + key.text();
      return subject + " has the keys [" + keys + "]";
    }
    case Kind::present:
      return subject + " exists";
    case Kind::absent:
      return subject + " is missing";
    case Kind::ordinary:
      return subject + " is not None, a boolean or an enum member";
    default:
      return subject + " is " + described_;
  }
}

void ValueCheck::add_to(Expectation& expectation, std::vector<Remembered>& named) const {
  const auto address_of = [&](const Remembered& value) {
    if (value.is_weak()) named.push_back(value);
    return value.address();
  };
  expectation.exists = kind != Kind::absent;
  if (fixes_type()) expectation.type = address_of(type_);
  if (kind == Kind::length) expectation.length = count_;
  if (kind == Kind::keys) {
    expectation.keys.emplace();
    for (const Remembered& key : expected_) expectation.keys->push_back(address_of(key));
  }
  if (kind == Kind::identity || kind == Kind::equals) {
    expectation.object = address_of(expected_[0]);
  } else if (kind == Kind::ordinary || (fixes_type() && (host_kind_ <= HostKind::symbolic_number ||
                                                         host_kind_ == HostKind::array))) {
    expectation.is_enough = false;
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

std::string AliasCheck::text(const std::function<std::string(const Source&)>& spell) const {
  std::string text;
  for (const Source& source : sources) text += (text.empty() ? "" : ", ") + spell(source);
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
