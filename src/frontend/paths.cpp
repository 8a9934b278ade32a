#include "frontend/paths.hpp"

namespace symshape::frontend {
namespace {

bool reads_layout(Source::Step step) { return step >= Source::Step::size; }

/// `source` and its prefixes, longest first, up to the first that is `known`.
template <class Known>
std::vector<Source> prefixes(Source source, Known known) {
  std::vector<Source> steps;
  for (; source && !known(source); source = source.parent()) steps.push_back(source);
  return steps;
}

}  // namespace

std::uint32_t Paths::number_of(const Source& source) {
  const std::vector<Source> steps =
      prefixes(source, [this](const Source& prefix) { return numbers_.contains(prefix); });
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    Path path{*step, step->step()};
    if (step->parent()) path.parent = numbers_.at(step->parent());
    if (path.step == Source::Step::source_key) path.key = number_of(step->key());
    if (path.step == Source::Step::storage_offset) want_offset(path.parent);
    numbers_.emplace(*step, static_cast<std::uint32_t>(paths_.size()));
    paths_.push_back(std::move(path));
  }
  return numbers_.at(source);
}

Source Paths::hold(const HostValue& value) {
  std::size_t number = 0;
  while (number < held_.size() && (held_[number].is_free || !held_[number].value.matches(*value)))
    ++number;
  if (number == held_.size()) {
    number = 0;
    while (number < held_.size() && !held_[number].is_free) ++number;
    if (number == held_.size()) held_.emplace_back();
    held_[number] = {Remembered::key(value), value->kind() == HostKind::tuple ? value : nullptr};
  }
  return Source::object(static_cast<std::int64_t>(number));
}

const void* Paths::held_address(const Source& source, std::vector<Remembered>& named) const {
  const auto number = static_cast<std::size_t>(source.number());
  if (number >= held_.size()) return nullptr;
  const Held& held = held_[number];
  if (held.value.is_weak()) named.push_back(held.value);
  return held.tuple ? held.tuple->address() : held.value.address();
}

std::string Paths::spell(const Source& source) const {
  std::string text = source.str();
  const Source root = source.root();
  const auto number = static_cast<std::size_t>(root.number());
  if (root.step() != Source::Step::object || number >= held_.size()) return text;
  const Held& held = held_[number];
  // A tuple stands for a question to the host, which its first item names.
  const std::string name =
      held.tuple && held.tuple->length() > 0 ? show(item_of(*held.tuple, 0)) : held.value.text();
  const std::string root_text = root.str();
  return text.replace(text.find(root_text), root_text.size(), "<" + name + ">");
}

void Paths::clear() {
  paths_.clear();
  numbers_.clear();
}

void Paths::drop_unused_roots() {
  for (std::size_t number = 0; number < held_.size(); ++number) {
    if (!numbers_.contains(Source::object(static_cast<std::int64_t>(number))))
      held_[number] = {.is_free = true};
  }
}

HostValue Paths::take_step(const Frame& frame, const Source& source, const HostObject* parent,
                           const HostObject* key) const {
  const Source::Step step = source.step();
  if (step == Source::Step::object) {
    const auto number = static_cast<std::size_t>(source.number());
    if (number >= held_.size()) return nullptr;
    return held_[number].tuple ? held_[number].tuple : held_[number].value.get();
  }
  if (step <= Source::Step::random) return frame.root(source);
  if (parent == nullptr) return nullptr;
  if (step == Source::Step::type) return parent->type();
  if (step == Source::Step::source_key)
    return key != nullptr && parent->kind() == HostKind::dict ? parent->lookup(*key) : nullptr;
  if (step == Source::Step::key && is_class(parent->kind())) return parent->member(source.name());
  if (!reads_layout(step)) return parent->follow(source);
  if (!is_tensor(parent->kind())) return nullptr;
  TensorFacts facts;
  parent->read_facts(facts);
  return read_layout(source, facts);
}

HostValue Paths::read_layout(const Source& source, const TensorFacts& facts) const {
  if (source.step() == Source::Step::storage_offset) return host_->make(facts.storage_offset);
  const Ints& numbers = source.step() == Source::Step::size ? facts.sizes : facts.strides;
  const std::int64_t dim = source.number() + (source.number() < 0 ? numbers.ssize() : 0);
  return dim >= 0 && dim < numbers.ssize() ? host_->make(numbers[dim]) : nullptr;
}

HostValue Paths::fetch(const Frame& frame, const Source& source) const {
  const std::vector<Source> steps = prefixes(source, [](const Source&) { return false; });
  HostValue value;
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    const HostValue key = fetch(frame, step->key());
    value = take_step(frame, *step, value.get(), key.get());
  }
  return value;
}

void Reading::begin(const Frame& frame) {
  frame_ = &frame;
  entries_.resize(paths_.size());
}

void Reading::end() {
  for (const std::uint32_t path : fetched_) {
    Entry& entry = entries_[path];
    entry.fetched = entry.has_facts = false;
    entry.value.reset();
  }
  fetched_.clear();
  rely_on(nullptr, {});
}

void Reading::fetch(std::uint32_t number) {
  const Paths::Path& path = paths_[number];
  Entry& entry = entries_[number];
  if (number < places_.size() && places_[number] >= 0) {
    entry.value = screen_->value(places_[number]);
  } else {
    const HostObject* parent = path.parent == Paths::kNone ? nullptr : value(path.parent).get();
    const HostObject* key = path.key == Paths::kNone ? nullptr : value(path.key).get();
    entry.value = reads_layout(path.step) && parent != nullptr && is_tensor(kind(path.parent))
                      ? paths_.read_layout(path.source, facts(path.parent))
                      : paths_.take_step(*frame_, path.source, parent, key);
  }
  fetched_.push_back(number);
  entry.kind = entry.value ? entry.value->kind() : HostKind::unknown;
  entry.fetched = true;
}

const TensorFacts& Reading::facts(std::uint32_t path) {
  Entry& entry = entries_[path];
  if (entry.has_facts) return *entry.facts;
  if (!entry.facts) entry.facts = std::make_unique<TensorFacts>();
  TensorFacts& facts = *entry.facts;
  facts.sizes.clear();
  facts.strides.clear();
  facts.storage_offset = 0;
  facts.tag.clear();
  facts.wants_offset = paths_[path].wants_offset;
  value(path)->read_facts(facts);
  facts.strides.resize(facts.sizes.size(), 0);
  entry.has_facts = true;
  return facts;
}

}  // namespace symshape::frontend
