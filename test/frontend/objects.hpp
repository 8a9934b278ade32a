#pragma once

#include <map>
#include <set>
#include <symshape/frontend/trace.hpp>

// The values of a small host language. All elements of one of its tensors are equal.

namespace symshape::test {

using namespace frontend;

struct Object;
using Obj = std::shared_ptr<Object>;
using Objs = std::vector<Obj>;
/// What a bytecode interpreter would do with a function's code.
using Body = std::function<Var(Trace& trace, Var function, const Vars& arguments)>;
using Native = std::function<Obj(const Objs& arguments)>;

struct Object final : HostObject, std::enable_shared_from_this<Object> {
  HostKind kind() const override { return sort; }
  const void* address() const override { return this; }
  HostValue type() const override;
  WeakHostValue weak() const override;
  HostValue follow(const Source& path) const override;
  std::string name() const override { return label; }
  Value scalar() const override { return value; }
  bool equals(const HostObject& other) const override { return label == other.name(); }
  std::int64_t length() const override;
  HostValues keys() const override;
  HostValue lookup(const HostObject& key) const override { return at(key); }
  bool has(HostTrait trait) const override { return traits.contains(trait); }
  std::shared_ptr<const HostTensor> tensor() const override;
  std::vector<DimMark> marks() const override { return dim_marks; }

  Obj get(const std::string& attribute) const;
  Obj at(const HostObject& key) const;
  /// Removes the key if there is no item.
  void put(const Obj& key, const Obj& item);
  std::string text() const;

  HostKind sort = HostKind::object;
  std::string label;
  Obj its_type;
  Value value;
  Objs items;  ///< For a type, its ancestors after itself.
  std::vector<std::pair<Obj, Obj>> entries;
  std::map<std::string, Obj> attributes;
  std::set<HostTrait> traits;
  Body body;
  Native native;

  TensorMetadata metadata;
  double fill = 0;
  std::shared_ptr<int> storage;
  std::vector<std::pair<PartRole, Obj>> parts;
  std::vector<DimMark> dim_marks;
  /// How many times a step was taken from it.
  mutable int steps = 0;
};

using Members = std::map<std::string, Obj>;

Obj own(const HostValue& value);
Obj plain_type(HostKind kind);
Obj make(HostKind kind, std::string label = "value", Members attributes = {});
Obj scalar(const Value& value);
Obj list_of(Objs items);
Obj tuple_of(Objs items);
Obj dict_of(const std::vector<std::pair<Value, Obj>>& entries);
Obj class_of(std::string label, const Members& members = {}, Objs ancestors = {},
             HostKind kind = HostKind::type);
Obj instance(const Obj& type, Members attributes = {}, HostKind kind = HostKind::object);
Obj code(Body body);
Obj function(Body body, Objs cells = {});
Obj property(Body getter, Body setter = {});
/// One that sees later changes. An iterator from outside just has its `items`.
Obj iterator_over(Obj sequence);
void advance(Object& iterator);
/// Changes a class. Without a member it removes the name.
void define(const Obj& type, const std::string& name, const Obj& member);
Obj builtin(std::string label, Native native, HostKind kind = HostKind::builtin);
Obj with(Obj object, HostTrait trait);

/// Contiguous without `strides`.
Obj tensor(const std::vector<std::int64_t>& sizes, double fill = 1,
           const std::vector<std::int64_t>& strides = {});
Obj needing_grad(Obj tensor);
Obj parameter(const std::vector<std::int64_t>& sizes, double fill = 1);
Obj marked(Obj tensor, DimMark::Kind kind, Bounds range = {});
Obj view_of(const Obj& base);
/// One example of `batch`, under the `vmap` of that level.
Obj batched(const Obj& batch, std::int64_t level);

}  // namespace symshape::test
