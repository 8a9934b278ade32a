#pragma once

#include <symshape/frontend/trace.hpp>
#include <symshape/storage_guard.hpp>

namespace symshape::frontend {

/// How deeply containers may nest where they are walked as a whole.
inline constexpr std::size_t kMaxNesting = 200;
/// And tuples in a dict's key.
inline constexpr std::size_t kMaxKeyNesting = 8;

/// Whether values of this kind are told apart by `HostObject::scalar`.
bool is_scalar(HostKind kind);
/// Whether they are told apart by value at all, and not by identity.
bool is_literal(HostKind kind);
inline bool is_tensor(HostKind kind) { return kind == HostKind::tensor || kind == HostKind::array; }
inline bool is_class(HostKind kind) {
  return kind == HostKind::type || kind == HostKind::autograd_function;
}
/// The item of a list or a tuple.
HostValue item_of(const HostObject& sequence, std::int64_t index);
/// For messages.
std::string show(const HostValue& value);
std::string show(const HostObject& tensor, const TensorMetadata& metadata);

/// Recognises a value again. It keeps a literal, and holds anything else weakly.
class Remembered {
 public:
  Remembered() = default;
  explicit Remembered(const HostValue& value);
  /// As a dict's key: a tuple is known by its items.
  static Remembered key(const HostValue& value, std::size_t depth = 0);

  bool matches(const HostObject& value) const {
    // A new object may have the address of a dead one.
    if (value.address() == address_ && is_alive()) return true;
    return !weak_ && equals(value);
  }
  /// Whether the value lives, and at this address.
  bool is_at(const void* address) const { return address == address_ && is_alive(); }
  bool operator==(const Remembered& other) const;
  /// Null once the object has died, and for a tuple.
  HostValue get() const { return weak_ ? weak_->get() : literal_; }
  /// Null for a tuple.
  const void* address() const { return address_; }
  bool is_alive() const { return weak_ ? weak_->alive() : literal_ != nullptr; }
  bool is_weak() const { return weak_ != nullptr; }
  std::string text() const;

 private:
  bool equals(const HostObject& value) const;

  HostValue literal_;
  const void* address_ = nullptr;
  WeakHostValue weak_;
  std::vector<Remembered> items_;  // A tuple's type, then its items.
};

/// A guard on one value.
struct ValueCheck {
  enum class Kind : std::uint8_t {
    type,
    identity,
    equals,
    length,
    keys,
    present,
    absent,
    ordinary,
    tensor
  };

  /// The check that accepts values like `value`, which may be null. A tensor is `described`.
  ValueCheck(Kind check_kind, Source checked, const HostValue& value, std::string described = {});

  /// `value_kind` is that of `value`. A tensor check also needs `holds` of the facts.
  bool holds(const HostObject* value, HostKind value_kind) const;
  bool holds(const TensorFacts& facts) const {
    return static_cast<std::int64_t>(facts.sizes.size()) == count_ && facts.tag == tag_;
  }
  bool operator==(const ValueCheck&) const = default;
  bool fixes_type() const;
  /// With `subject` for its source.
  std::string text(const std::string& subject) const;
  /// Adds what it asks, but for a tensor's facts, and the objects whose addresses that names.
  void add_to(Expectation& expectation, std::vector<Remembered>& named) const;

  Kind kind;
  Source source;

 private:
  HostKind host_kind_ = HostKind::unknown;
  Value::Kind number_kind_ = Value::Kind::none;
  Remembered type_;
  std::vector<Remembered> expected_;
  std::int64_t count_ = 0;
  std::string tag_;
  std::string described_;
};

/// A guard on which of several values are one object.
struct AliasCheck {
  bool same = false;  ///< Else they are all distinct.
  std::vector<Source> sources;

  bool operator==(const AliasCheck&) const = default;
  std::string text(const std::function<std::string(const Source&)>& spell) const;
};

/// The guard on what belongs to no value.
struct FrameCheck {
  explicit FrameCheck(const Frame& frame)
      : modes(frame.modes()), transforms(frame.transforms()), settings(frame.settings()) {}
  bool operator==(const FrameCheck&) const = default;
  std::string text() const;

  Modes modes;
  std::vector<LevelState> transforms;
  std::int64_t settings;
};

/// All that one trace depends on, but for its shape guards.
struct TraceGuards {
  FrameCheck frame;
  std::vector<ValueCheck> values;
  std::vector<AliasCheck> aliases;
  StorageGuard storages;
  /// The sources that symbols are read from.
  std::vector<std::pair<Source, std::int32_t>> tensors;
  std::vector<Source> ints;
  std::vector<Source> floats;
  /// The tensors whose offsets matter.
  std::vector<Source> offsets;
};

}  // namespace symshape::frontend
