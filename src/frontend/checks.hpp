#pragma once

#include <symshape/frontend/trace.hpp>

namespace symshape::frontend {

/// Whether values of this kind are told apart by `HostObject::scalar`.
bool is_scalar(HostKind kind);
/// Whether they are told apart by value at all, and not by identity.
bool is_literal(HostKind kind);
/// For messages.
std::string show(const HostValue& value);

/// Recognises a value again. It keeps a literal, and holds anything else weakly.
class Remembered {
 public:
  Remembered() = default;
  explicit Remembered(const HostValue& value);

  bool matches(const HostObject& value) const;
  /// Null once the object has died.
  HostValue get() const { return literal_ ? literal_ : weak_(); }

 private:
  HostValue literal_;
  const void* address_ = nullptr;
  WeakHostValue weak_;
};

/// A guard on one value. Each kind splits values into classes, so two checks of one kind and
/// source that hold on the same value are the same check.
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

  /// The check that accepts values like `value`, which may be null.
  ValueCheck(Kind check_kind, Source checked, const HostValue& value);

  /// `facts` are those of `value`, if it is a tensor or an array.
  bool holds(const HostObject* value, const TensorFacts* facts) const;
  /// Whether it fixes the type, which makes it safe to take steps from the value.
  bool fixes_type() const;

  Kind kind;
  Source source;
  std::string text;

 private:
  HostKind host_kind_ = HostKind::unknown;
  Value::Kind number_kind_ = Value::Kind::none;
  Remembered type_;
  std::vector<Remembered> expected_;
  std::int64_t count_ = 0;
  std::string tag_;
};

/// A guard on which of several values are one object.
struct AliasCheck {
  bool same = false;  ///< Else they are all distinct.
  std::vector<Source> sources;

  bool operator==(const AliasCheck&) const = default;
  std::string text() const;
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
  /// The sources that symbols are read from.
  std::vector<std::pair<Source, std::int32_t>> tensors;
  std::vector<Source> ints;
  std::vector<Source> floats;
};

}  // namespace symshape::frontend
