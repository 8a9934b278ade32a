#include "objects.hpp"

#include <algorithm>

namespace symshape::test {
namespace {

class TensorView final : public HostTensor {
 public:
  explicit TensorView(std::shared_ptr<const Object> object) : object_(std::move(object)) {}
  HostIdentity identity() const override { return object_; }
  TensorMetadata metadata() const override { return object_->metadata; }

  std::optional<HostStorage> storage() const override {
    if (object_->metadata.wrapper) return std::nullopt;
    return HostStorage{object_->storage, 1 << 16};
  }

  std::vector<HostPart> parts() const override {
    std::vector<HostPart> parts;
    for (const auto& [role, part] : object_->parts)
      parts.push_back({role, part->tensor(), role == PartRole::inner ? part->label : ""});
    return parts;
  }

 private:
  std::shared_ptr<const Object> object_;
};

class WeakView final : public WeakHostObject {
 public:
  explicit WeakView(const HostValue& object) : object_(object) {}
  HostValue get() const override { return object_.lock(); }

 private:
  std::weak_ptr<const HostObject> object_;
};

bool same_key(const Object& a, const Object& b) {
  if (&a == &b) return true;
  if (a.value.is_number() && b.value.is_number())
    return a.value.as_float().concrete() == b.value.as_float().concrete();
  if (a.sort != b.sort) return false;
  if (a.sort != HostKind::tuple) return a.sort <= HostKind::literal && a.label == b.label;
  return std::equal(a.items.begin(), a.items.end(), b.items.begin(), b.items.end(),
                    [](const Obj& x, const Obj& y) { return same_key(*x, *y); });
}

Obj class_member(const Object& type, const std::string& name) {
  if (Obj member = type.attributes.at("__dict__")->at(*scalar(name))) return member;
  for (const Obj& ancestor : type.items) {
    if (Obj member = ancestor->attributes.at("__dict__")->at(*scalar(name))) return member;
  }
  return nullptr;
}

Obj formatter(const std::string& pattern) {
  return builtin("format", [pattern](const Objs& arguments) {
    std::string text = pattern;
    for (const Obj& argument : arguments) text.replace(text.find("{}"), 2, argument->text());
    return scalar(text);
  });
}

}  // namespace

HostValue Object::type() const { return its_type ? its_type : plain_type(sort); }

WeakHostValue Object::weak() const { return std::make_shared<WeakView>(shared_from_this()); }

std::shared_ptr<const HostTensor> Object::tensor() const {
  return std::make_shared<TensorView>(shared_from_this());
}

std::int64_t Object::length() const {
  return static_cast<std::int64_t>(sort == HostKind::dict ? entries.size() : items.size());
}

HostValues Object::keys() const {
  HostValues keys;
  for (const auto& entry : entries) keys.push_back(entry.first);
  return keys;
}

Obj Object::at(const HostObject& key) const {
  for (const auto& [known, item] : entries) {
    if (same_key(*known, static_cast<const Object&>(key))) return item;
  }
  return nullptr;
}

void Object::put(const Obj& key, const Obj& item) {
  const auto found = std::find_if(entries.begin(), entries.end(),
                                  [&](const auto& entry) { return same_key(*entry.first, *key); });
  if (found == entries.end()) {
    entries.emplace_back(key, item);
  } else if (item) {
    found->second = item;
  } else {
    entries.erase(found);
  }
}

Obj Object::get(const std::string& attribute) const {
  if (const auto found = attributes.find(attribute); found != attributes.end())
    return found->second;
  if (value.kind() == Value::Kind::string && attribute == "format")
    return formatter(std::string(value.as_string()));
  if (sort == HostKind::dict && attribute == "values") {
    return builtin("values", [dict = own(shared_from_this())](const Objs&) {
      return make(HostKind::object, "values", {{"of", dict}});
    });
  }
  const bool is_class = sort == HostKind::type || sort == HostKind::autograd_function;
  if (!is_class && attribute == "__dict__") {
    const Obj dict = dict_of({});
    for (const auto& [key, item] : attributes) dict->put(test::scalar(key), item);
    return dict;
  }
  const Obj member = class_member(is_class ? *this : *own(type()), attribute);
  if (!member || is_class || member->sort != HostKind::function) return member;
  return make(HostKind::method, attribute,
              {{"__func__", member}, {"__self__", own(shared_from_this())}});
}

HostValue Object::follow(const Source& path) const {
  ++steps;
  const auto nth = [&](std::int64_t index) {
    return index >= 0 && index < std::ssize(items) ? items[index] : nullptr;
  };
  switch (path.step()) {
    case Source::Step::attribute:
      return get(std::string(path.name()));
    case Source::Step::cell_contents:
      return get("cell_contents");
    case Source::Step::key:
      return at(*test::scalar(path.name()));
    case Source::Step::index:
      return sort == HostKind::dict ? at(*test::scalar(path.number())) : nth(path.number());
    case Source::Step::iterator_item:
      return nth(path.number());
    case Source::Step::ancestor:
      return path.number() == 0 ? HostValue(shared_from_this()) : nth(path.number() - 1);
    case Source::Step::default_argument:
      return nth(path.number());
    default:
      return nullptr;
  }
}

std::string Object::text() const {
  if (sort == HostKind::tensor) return "tensor(" + Value(fill).str() + ")";
  return value.kind() == Value::Kind::string ? std::string(value.as_string()) : value.str();
}

Obj own(const HostValue& value) {
  return std::const_pointer_cast<Object>(std::static_pointer_cast<const Object>(value));
}

Obj plain_type(HostKind kind) {
  static std::map<HostKind, Obj> types;
  static const std::map<HostKind, std::string> names = {{HostKind::tensor, "Tensor"},
                                                        {HostKind::list, "list"},
                                                        {HostKind::tuple, "tuple"},
                                                        {HostKind::dict, "dict"},
                                                        {HostKind::integer, "int"}};
  Obj& type = types[kind];
  if (!type) type = class_of(names.contains(kind) ? names.at(kind) : "builtin");
  return type;
}

Obj make(HostKind kind, std::string label, Members attributes) {
  Obj object = std::make_shared<Object>();
  object->sort = kind;
  object->label = std::move(label);
  object->attributes = std::move(attributes);
  return object;
}

Obj scalar(const Value& value) {
  static_assert(static_cast<int>(Value::Kind::floating) == static_cast<int>(HostKind::floating));
  Obj object = make(value.kind() <= Value::Kind::floating ? static_cast<HostKind>(value.kind())
                                                          : HostKind::scalar,
                    value.str());
  object->value = value;
  return object;
}

Obj list_of(Objs items) {
  Obj object = make(HostKind::list);
  object->items = std::move(items);
  return object;
}

Obj tuple_of(Objs items) {
  Obj object = list_of(std::move(items));
  object->sort = HostKind::tuple;
  return object;
}

Obj dict_of(const std::vector<std::pair<Value, Obj>>& entries) {
  Obj object = make(HostKind::dict);
  for (const auto& [key, item] : entries) object->put(scalar(key), item);
  return object;
}

Obj class_of(std::string label, const Members& members, Objs ancestors, HostKind kind) {
  Obj type =
      make(kind, std::move(label), {{"__dict__", dict_of({members.begin(), members.end()})}});
  type->items = std::move(ancestors);
  return type;
}

Obj instance(const Obj& type, Members attributes, HostKind kind) {
  Obj object = make(kind, "a " + type->label, std::move(attributes));
  object->its_type = type;
  return object;
}

Obj code(Body body) {
  Obj object = make(HostKind::builtin, "code");
  object->body = std::move(body);
  return object;
}

Obj function(Body body, Objs cells) {
  return make(HostKind::function, "function",
              {{"__code__", code(std::move(body))}, {"__closure__", tuple_of(std::move(cells))}});
}

Obj property(Body getter, Body setter) {
  return make(HostKind::property, "property",
              {{"fget", function(std::move(getter))},
               {"fset", setter ? function(std::move(setter)) : scalar(Value())}});
}

Obj iterator_over(Obj sequence) {
  return make(HostKind::iterator, "iterator",
              {{"over", std::move(sequence)}, {"place", scalar(0)}});
}

void advance(Object& iterator) {
  const Obj place = iterator.get("place");
  if (place) iterator.attributes["place"] = scalar(place->value.as_int() + 1);
  if (!place) iterator.items.erase(iterator.items.begin());
}

void define(const Obj& type, const std::string& name, const Obj& member) {
  const Obj members = type->get("__dict__");
  if (member || members->at(*scalar(name))) members->put(scalar(name), member);
}

Obj builtin(std::string label, Native native, HostKind kind) {
  Obj object = make(kind, std::move(label));
  object->native = std::move(native);
  return object;
}

Obj with(Obj object, HostTrait trait) {
  object->traits.insert(trait);
  return object;
}

Obj tensor(const std::vector<std::int64_t>& sizes, double fill,
           const std::vector<std::int64_t>& strides) {
  Obj object = make(HostKind::tensor, "tensor");
  object->fill = fill;
  object->storage = std::make_shared<int>();
  object->metadata.sizes.assign(sizes.begin(), sizes.end());
  object->metadata.strides.assign(strides.begin(), strides.end());
  std::int64_t step = 1;
  for (auto size = sizes.rbegin(); strides.empty() && size != sizes.rend(); ++size) {
    object->metadata.strides.insert(object->metadata.strides.begin(), step);
    step *= std::max<std::int64_t>(*size, 1);
  }
  return object;
}

Obj needing_grad(Obj tensor) {
  tensor->metadata.requires_grad = true;
  return tensor;
}

Obj parameter(const std::vector<std::int64_t>& sizes, double fill) {
  Obj object = needing_grad(tensor(sizes, fill));
  object->metadata.parameter = true;
  return object;
}

Obj marked(Obj tensor, DimMark::Kind kind, Bounds range) {
  tensor->dim_marks.push_back({0, kind, range});
  return tensor;
}

Obj view_of(const Obj& base) {
  Obj view = std::make_shared<Object>(*base);
  view->metadata.view = ViewCreation::normal;
  view->parts = {{PartRole::base, base}};
  view->attributes["_base"] = base;
  return view;
}

Obj batched(const Obj& batch, std::int64_t level) {
  Obj example = std::make_shared<Object>(*batch);
  example->metadata.sizes.erase(example->metadata.sizes.begin());
  example->metadata.strides.erase(example->metadata.strides.begin());
  example->metadata.wrapper = DescribedWrapper{WrapperKind::batched, level, 0};
  example->parts = {{PartRole::unwrapped, batch}};
  return example;
}

}  // namespace symshape::test
