#include <symshape/error.hpp>
#include <symshape/source.hpp>
#include <utility>

namespace symshape {
namespace detail {

struct SourceNode {
  /// The operand of the two steps that need more than a name or a number.
  struct Operand {
    Source::Slice slice;
    Source key;
  };

  SourceNode() = default;
  SourceNode(const SourceNode&) = default;
  SourceNode& operator=(const SourceNode&) = delete;

  // Frees a path in a loop. While `next` is held here, the node that dies cannot free it.
  ~SourceNode() {
    std::shared_ptr<const SourceNode> dying = std::move(parent);
    while (dying.use_count() == 1) {
      std::shared_ptr<const SourceNode> next = dying->parent;
      dying = std::move(next);
    }
  }

  static const SourceNode& of(const Source& source) {
    if (!source.node_) throw Error(ErrorKind::misuse, "an empty source has no parts");
    return *source.node_;
  }

  static Source wrap(std::shared_ptr<const SourceNode> node) {
    Source source;
    source.node_ = std::move(node);
    return source;
  }

  static Source root(Source::Step step, SourceClass owner, std::string_view name,
                     std::int64_t number) {
    auto node = std::make_shared<SourceNode>();
    node->step = step;
    node->owner = owner;
    node->name = name;
    node->number = number;
    node->hash = node->hash_after(0);
    return wrap(std::move(node));
  }

  static Source extend(const Source& path, Source::Step step, std::string_view name,
                       std::int64_t number, std::shared_ptr<const Operand> operand = nullptr) {
    if (!path) return {};
    auto node = std::make_shared<SourceNode>();
    node->parent = path.node_;
    node->operand = std::move(operand);
    node->step = step;
    node->owner = path.node_->owner;
    node->has_source_key = path.node_->has_source_key || step == Source::Step::source_key;
    if (!name.empty()) node->name = name;
    node->number = number;
    node->hash = node->hash_after(path.node_->hash);
    return wrap(std::move(node));
  }

  std::int64_t identifying_number() const { return step == Source::Step::local ? 0 : number; }

  std::uint64_t hash_after(std::uint64_t state) const {
    const auto mix = [&state](std::uint64_t word) {
      state = (state ^ word) * 0x9e3779b97f4a7c15ULL;
      state ^= state >> 29U;
    };
    mix(static_cast<std::uint64_t>(step) + 1);
    mix(static_cast<std::uint64_t>(identifying_number()));
    for (const char letter : name) mix(static_cast<unsigned char>(letter));
    if (operand) {
      mix(operand->key.hash());
      mix(static_cast<std::uint64_t>(operand->slice.start.value_or(0)));
      mix(static_cast<std::uint64_t>(operand->slice.stop.value_or(0)));
    }
    return state;
  }

  bool same_step(const SourceNode& other) const {
    if (hash != other.hash || step != other.step) return false;
    if (identifying_number() != other.identifying_number() || name != other.name) return false;
    return !operand ||
           (operand->slice == other.operand->slice && operand->key == other.operand->key);
  }

  std::shared_ptr<const SourceNode> parent;
  std::shared_ptr<const Operand> operand;
  std::string name;
  std::int64_t number = 0;
  std::uint64_t hash = 0;
  Source::Step step = Source::Step::named;
  SourceClass owner = SourceClass::local;
  bool has_source_key = false;
};

}  // namespace detail

using Node = detail::SourceNode;

Source Source::named(std::string_view name) {
  return Node::root(Step::named, SourceClass::local, name, 0);
}

Source Source::local(std::string_view name, std::int64_t position) {
  return Node::root(Step::local, SourceClass::local, name, position);
}

Source Source::global(std::string_view name) {
  return Node::root(Step::global, SourceClass::global, name, 0);
}

Source Source::constant(std::string_view name) {
  return Node::root(Step::constant, SourceClass::constant, name, 0);
}

Source Source::object(std::int64_t number) {
  return Node::root(Step::object, SourceClass::global, {}, number);
}

Source Source::random(std::int64_t draw) {
  return Node::root(Step::random, SourceClass::random, {}, draw);
}

Source Source::attribute(std::string_view name) const {
  return Node::extend(*this, Step::attribute, name, 0);
}

Source Source::item(std::int64_t index) const {
  return Node::extend(*this, Step::index, {}, index);
}

Source Source::item(std::string_view key) const { return Node::extend(*this, Step::key, key, 0); }

Source Source::item(const Slice& slice) const {
  return Node::extend(*this, Step::slice, {}, 0,
                      std::make_shared<Node::Operand>(Node::Operand{slice, {}}));
}

Source Source::item(const Source& key) const {
  // Keys are printed, compared and freed by recursion, which this keeps one level deep.
  if (Node::of(key).has_source_key) {
    throw Error(ErrorKind::limit, "the key " + key.str() + " is itself fetched with such a key");
  }
  return Node::extend(*this, Step::source_key, {}, 0,
                      std::make_shared<Node::Operand>(Node::Operand{{}, key}));
}

Source Source::iterator_item(std::int64_t index) const {
  return Node::extend(*this, Step::iterator_item, {}, index);
}

Source Source::type() const { return Node::extend(*this, Step::type, {}, 0); }

Source Source::ancestor(std::int64_t index) const {
  return Node::extend(*this, Step::ancestor, {}, index);
}

Source Source::cell_contents() const { return Node::extend(*this, Step::cell_contents, {}, 0); }

Source Source::default_argument(std::int64_t index) const {
  return Node::extend(*this, Step::default_argument, {}, index);
}

Source Source::keyword_default(std::string_view name) const {
  return Node::extend(*this, Step::keyword_default, name, 0);
}

Source Source::size(std::int64_t dim) const { return Node::extend(*this, Step::size, {}, dim); }

Source Source::stride(std::int64_t dim) const { return Node::extend(*this, Step::stride, {}, dim); }

Source Source::storage_offset() const { return Node::extend(*this, Step::storage_offset, {}, 0); }

Source Source::as_module_state() const {
  if (!node_ || node_->owner == SourceClass::constant) return *this;
  auto marked = std::make_shared<Node>(*node_);
  marked->owner = SourceClass::module_state;
  return Node::wrap(std::move(marked));
}

Source::Step Source::step() const { return Node::of(*this).step; }

std::string_view Source::name() const { return Node::of(*this).name; }

std::int64_t Source::number() const { return Node::of(*this).number; }

Source::Slice Source::slice() const {
  const Node& node = Node::of(*this);
  return node.operand ? node.operand->slice : Slice{};
}

Source Source::key() const {
  const Node& node = Node::of(*this);
  return node.operand ? node.operand->key : Source{};
}

Source Source::parent() const { return Node::wrap(Node::of(*this).parent); }

Source Source::root() const {
  const std::shared_ptr<const Node>* link = &node_;
  while (*link && (*link)->parent) link = &(*link)->parent;
  return Node::wrap(*link);
}

SourceClass Source::source_class() const { return Node::of(*this).owner; }

std::size_t Source::hash() const { return node_ ? node_->hash : 0; }

bool Source::operator==(const Source& other) const {
  const Node* mine = node_.get();
  const Node* theirs = other.node_.get();
  for (; mine != theirs; mine = mine->parent.get(), theirs = theirs->parent.get()) {
    if (mine == nullptr || theirs == nullptr || !mine->same_step(*theirs)) return false;
  }
  return true;
}

}  // namespace symshape
