#include <algorithm>
#include <cmath>

#include "frontend/variables/slice.hpp"

namespace symshape::frontend {
namespace {

std::vector<std::string> fields_of(const HostValue& type) {
  const Source path = Source::named("type").attribute("_fields");
  const HostValue fields = type ? type->follow(path) : nullptr;
  std::vector<std::string> names;
  if (!fields || fields->kind() != HostKind::tuple) return names;
  for (std::int64_t i = 0; i < fields->length(); ++i)
    names.emplace_back(fields->follow(path.item(i))->scalar().as_string());
  return names;
}

/// A list or a tuple. Each change to an outside list is also an effect.
class SequenceVariable final : public Variable {
 public:
  SequenceVariable(Trace& trace, HostKind kind, Vars items, HostValue type = nullptr,
                   std::vector<std::string> fields = {})
      : Variable(trace, kind),
        items_(std::move(items)),
        type_(std::move(type)),
        fields_(std::move(fields)) {}
  SequenceVariable(Trace& trace, const HostValue& value, const Source& source)
      : Variable(trace, value->kind(), source, value), type_(value->type()) {
    for (std::int64_t i = 0, count = value->length(); i < count; ++i)
      items_.push_back(trace.wrap(source.item(i)));
  }

  HostValue type() override { return type_ ? type_ : Variable::type(); }
  bool truth() override { return !items_.empty(); }
  std::int64_t length() override { return static_cast<std::int64_t>(items_.size()); }
  Vars items() override { return items_; }

  bool is_constant() override {
    const Descent descent(trace(), source());
    return kind() == HostKind::tuple && all_constant({items_});
  }

  HostValue constant() override {
    if (example() || !is_constant()) return Variable::constant();
    const bool is_size = type_ && is_size_type();
    if (!is_size) require_plain();
    HostValues constants;
    for (const Var item : items_) constants.push_back(item->constant());
    HostValue plain = trace().host().make_tuple(constants);
    if (!plain) plain = trace().host().make(meta());
    return is_size ? trace().host().call(type_, {plain}, {}) : plain;
  }

  Value meta() override {
    const Descent descent(trace(), source());
    Values values;
    for (const Var item : items_) values.push_back(item->meta());
    return values;
  }

  Operand operand() override {
    const Descent descent(trace(), source());
    Operand operand{.kind = kind() == HostKind::list ? Operand::Kind::list : Operand::Kind::tuple};
    for (const Var item : items_) operand.items.push_back(item->operand());
    return operand;
  }

  Recipe recipe() override {
    if (source()) return Variable::recipe();
    Recipe recipe{.kind = kind() == HostKind::list ? Recipe::Kind::list : Recipe::Kind::tuple,
                  .host = type_,
                  .names = fields_};
    for (const Var item : items_) recipe.parts.push_back(recipe_of(item));
    return recipe;
  }

  Var attribute(std::string_view name) override {
    if (const Var member = from_class(name)) return member;
    const std::vector<std::string> fields = type_ ? fields_of(type_) : fields_;
    const auto found = std::find(fields.begin(), fields.end(), name);
    return found == fields.end() ? make_deferred(trace(), self(), name)
                                 : items_.at(found - fields.begin());
  }

  Var item(Var key) override {
    if (key->kind() != HostKind::slice) return items_[place_of(trace(), key, length(), source())];
    Vars picked;
    for (const std::int64_t index : slice_indices(trace(), key, length()))
      picked.push_back(items_[index]);
    const auto is_one = [](Var a, Var b) {
      return &TraceState::unbuilt(a) == &TraceState::unbuilt(b);
    };
    if (kind() == HostKind::tuple && !own_type() && fields_.empty() &&
        std::ranges::equal(picked, items_, is_one))
      return self();
    return trace().make<SequenceVariable>(kind(), std::move(picked),
                                          type_ && is_size_type() ? type_ : nullptr);
  }

  bool contains(Var key) override {
    for (const Var item : items_) {
      if (equal(item, key)) return true;
    }
    return false;
  }

  void set_item(Var key, Var value) override {
    const std::size_t place = place_of(trace(), key, length(), source());
    change(Effect::Kind::set_item, "", {trace().constant(place), value});
    items_[place] = value;
  }

  void delete_item(Var key) override { remove(key); }

  Var call_method(std::string_view name, const CallArguments& arguments) override {
    if (const Var member = from_class(name)) return member->call(arguments);
    const Vars& given = arguments.positional;
    if (name == "pop" && takes(arguments, 0, 1))
      return remove(given.empty() ? trace().constant(-1) : given[0]);
    if (name == "append" && takes(arguments, 1, 1)) {
      append(given[0]);
    } else if (name == "extend" && takes(arguments, 1, 1)) {
      for (const Var item : given[0]->items()) append(item);
    } else if (name == "insert" && takes(arguments, 2, 2)) {
      const std::int64_t index = to_index(trace(), given[0]);
      const std::int64_t place =
          std::clamp<std::int64_t>(index < 0 ? index + length() : index, 0, length());
      change(Effect::Kind::call_method, "insert", {trace().constant(place), given[1]});
      items_.insert(items_.begin() + place, given[1]);
    } else if (name == "clear" && takes(arguments, 0, 0)) {
      change(Effect::Kind::call_method, "clear", {});
      items_.clear();
    } else {
      refuse("the method " + in_backticks(name));
    }
    return trace().constant(Value());
  }

  Var with(Vars items) {
    return trace().make<SequenceVariable>(kind(), std::move(items), own_type(), fields_);
  }

 private:
  bool is_size_type() {
    const HostValue size = trace().host().size_type();
    return size && size->address() == type_->address();
  }

  /// The host can make only plain tuples from values.
  void require_plain() {
    if (own_type() || !fields_.empty()) refuse("being made as a constant");
    for (const Var item : items_) {
      if (auto* inner = dynamic_cast<SequenceVariable*>(&*item)) inner->require_plain();
    }
  }

  /// What the class of a named tuple adds: a method or a property.
  Var from_class(std::string_view name) {
    const HostValue type = own_type();
    const Var member = type ? trace().member(type, name) : Var();
    if (!member || (member->kind() != HostKind::function && member->kind() != HostKind::property))
      return {};
    return trace().bind(member, self(), type);
  }

  /// Its type, unless that is the plain one.
  HostValue own_type() {
    const HostValue plain = type_ ? trace().host().type_of(kind()) : nullptr;
    return plain && plain->address() == type_->address() ? nullptr : type_;
  }

  bool equal(Var a, Var b) {
    if (&*a == &*b) return true;
    const auto is_real = [](Var v) {
      return v->kind() >= HostKind::boolean && v->kind() <= HostKind::floating;
    };
    // NaN is in a sequence that holds that very object.
    if (a->kind() == HostKind::floating && std::isnan(a->meta().as_float().concrete().value_or(0)))
      refuse("`in` among NaNs");
    if (is_real(a) && is_real(b)) return trace().compute(Arithmetic::eq, {a, b})->truth();
    const auto is_plain = [](Var v) {
      return v->kind() == HostKind::none ||
             (v->kind() == HostKind::scalar && v->is_constant() && !v->meta().is_number());
    };
    if ((is_real(a) && is_plain(b)) || (is_plain(a) && is_real(b))) return false;
    if (!is_plain(a) || !is_plain(b)) refuse("`in` on such items");
    return Remembered(a->constant()).matches(*b->constant());
  }

  void change(Effect::Kind effect, std::string name, Vars operands) {
    if (kind() != HostKind::list) refuse("changes", BreakReason::raises);
    TraceState& state = state_of(trace());
    require_writable(born_);
    operands.insert(operands.begin(), self());
    if (source()) state.add_effect({effect, std::move(name), std::move(operands)});
  }

  void append(Var item) {
    change(Effect::Kind::call_method, "append", {item});
    items_.push_back(item);
  }

  Var remove(Var index) {
    const std::size_t place = place_of(trace(), index, length(), source());
    change(Effect::Kind::delete_item, "", {trace().constant(place)});
    const Var removed = items_[place];
    items_.erase(items_.begin() + static_cast<std::ptrdiff_t>(place));
    return removed;
  }

  Vars items_;
  HostValue type_;
  std::vector<std::string> fields_;
  std::size_t born_ = region();
};

}  // namespace

Var Trace::list(Vars items) { return make<SequenceVariable>(HostKind::list, std::move(items)); }

Var Trace::tuple(Vars items, HostValue type) {
  const HostValue plain = type ? host().type_of(HostKind::tuple) : nullptr;
  if (plain && plain->address() == type->address()) type = nullptr;
  return make<SequenceVariable>(HostKind::tuple, std::move(items), std::move(type));
}

Var make_named_tuple(Trace& trace, Vars items, std::vector<std::string> fields) {
  return trace.make<SequenceVariable>(HostKind::tuple, std::move(items), nullptr,
                                      std::move(fields));
}

Var with_items(Var sequence, Vars items) {
  auto* own = dynamic_cast<SequenceVariable*>(&*sequence);
  if (own == nullptr)
    throw Break(BreakReason::unsupported_use, sequence->source(), "only the host can copy it");
  return own->with(std::move(items));
}

Var build_sequence(Trace& trace, const HostValue& value, const Source& source) {
  trace.guard(source, Check::length);
  const HostValue type = value->type();
  const HostValue plain = trace.host().type_of(value->kind());
  if (plain && plain->address() != type->address()) {
    for (const char* hook : {"__getitem__", "__iter__", "__len__", "__contains__", "__bool__"}) {
      if (class_defines(trace, type, hook))
        throw Break(BreakReason::unsupported_value, source, "it has its own " + in_backticks(hook));
    }
  }
  return trace.make<SequenceVariable>(value, source);
}

}  // namespace symshape::frontend
