#include "analysis/lifetimes.hpp"

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <symshape/operator.hpp>

#include "analysis/storage_sizes.hpp"
#include "analysis/upper_bounds.hpp"
#include "analysis/wrappers.hpp"
#include "graph/onnx/stated.hpp"
#include "tensor/possible_aliases.hpp"
#include "tensor/tensor_impl.hpp"

namespace symshape::analysis {
namespace {

constexpr std::size_t kNoStorage = SIZE_MAX;

/// Any storage, also one that the graph is given.
struct Tracked {
  Block block;
  const Tensor* tensor = nullptr;
  /// None for one of the graph's own.
  std::optional<Role> given_as;
  bool is_read = false;
  /// An earlier storage that this one may be.
  std::size_t may_be = kNoStorage;
};

/// Compares tensors by their dtypes and sizes.
struct TypeKey {
  struct Hash {
    std::size_t operator()(const TypeKey& key) const { return hash_of(key.tensor->sizes()); }
  };
  bool operator==(const TypeKey& other) const {
    return tensor->dtype() == other.tensor->dtype() &&
           identical(tensor->sizes(), other.tensor->sizes());
  }

  const Tensor* tensor;
};

class LifetimeFinder {
 public:
  LifetimeFinder(const graph::Evaluator& evaluator, Tally& tally)
      : evaluator_(evaluator),
        tally_(tally),
        bounds_(tally, tally.memory_notes),
        of_value_(tally.graph.parts().values.size(), kNoStorage) {
    tracked_.reserve(of_value_.size());
    by_storage_.reserve(of_value_.size());
    tally.members.reserve(of_value_.size());
  }

  void run() {
    const GraphParts& parts = tally_.graph.parts();
    for (std::size_t i = 0; i < parts.body.inputs.size(); ++i) {
      for_each_value(parts.body.inputs[i],
                     [&](ValueId id) { take(id, parts.input_ports[i].role); });
    }
    for (const ValueId id : parts.constants) take(id, Role::weight);
    const std::size_t given = tracked_.size();
    tally_.members.clear();
    for (const Node& node : parts.body.nodes) visit(node);
    if (now_ > 0) --now_;
    for (const Operand& output : parts.body.outputs) hold(output);

    add_up_given(std::span(tracked_).first(given));
    for (const Tracked& own : std::span(tracked_).subspan(given))
      tally_.blocks.push_back(own.block);
    std::erase_if(tally_.members, [&](const auto& member) { return member.second < given; });
    for (auto& member : tally_.members) member.second -= given;
    for (const Node* node : evaluator_.assumed()) {
      tally_.memory_notes.add("a node without a rule is taken to give new storages", node);
    }
  }

 private:
  void take(ValueId id, Role role) {
    const std::size_t begin = tracked_.size();
    define(id, nullptr);
    for (Tracked& given : std::span(tracked_).subspan(begin)) given.given_as = role;
  }

  void visit(const Node& node) {
    const std::size_t begin = now_;
    std::vector<std::size_t> held;
    bool is_control = false;
    bool is_opaque = !node.regions.empty();
    for (const Region& region : node.regions) {
      const graph::RegionRuns* runs = evaluator_.runs_of(region);
      if (runs == nullptr) continue;
      is_opaque = false;
      is_control |= runs->kind != graph::RegionRuns::Kind::once;
      visit(node, region, *runs, held);
    }
    for (const std::size_t place : held) hold(place);
    graph::for_each_argument(node, [&](const Operand& argument) { hold(argument); });

    const std::size_t results = tracked_.size();
    if (!is_control) share_without_storages(node);
    for_each_value(node.result, [&](ValueId id) { define(id, &node); });
    if (is_control) {
      // A loop fills its results as it goes.
      for (Tracked& result : std::span(tracked_).subspan(results)) result.block.first = begin;
      cover_viewed_outputs(node, results);
      tally_.memory_notes.add("a branch or a loop is taken to hold a copy of each result", &node);
    }
    if (is_opaque) {
      tracked_.push_back({{std::nullopt, now_, now_}});
      tally_.memory_notes.add("what " + node.target + " holds inside is not known", &node);
    }
    ++now_;
  }

  /// Adds to `held` what must last until `node` ends.
  void visit(const Node& node, const Region& region, const graph::RegionRuns& runs,
             std::vector<std::size_t>& held) {
    const SymBool outer = std::exchange(condition_, condition_ && runs.condition);
    const std::size_t begin = now_;
    for (const Operand& input : region.inputs) {
      for_each_value(input, [&](ValueId id) { define(id, &node); });
    }
    const std::size_t before = tracked_.size();
    for (const Node& inner : region.nodes) visit(inner);
    // Another trip, or another branch, may read again what this region has read.
    for (std::size_t place = 0; runs.kind != graph::RegionRuns::Kind::once && place < before;
         ++place) {
      if (!tracked_[place].given_as && tracked_[place].block.last >= begin) held.push_back(place);
    }
    for (const Operand& output : region.outputs) {
      for_each_storage(output, [&](std::size_t place) { held.push_back(place); });
    }
    condition_ = outer;
  }

  /// ONNX's values have no storages, so its schemas say which are views.
  void share_without_storages(const Node& node) {
    const auto share = [&](const Operand& result, const Operand& source) {
      if (result.kind != Operand::Kind::value || source.kind != Operand::Kind::value) return;
      const Value& value = evaluator_.present_value(result.id);
      if (value.is_tensor() && graph::is_onnx_kind(value.as_tensor().kind()))
        of_value_[result.id] = of_value_[source.id];
    };
    if (node.op != nullptr && node.op->traits().sizes_only && node.op->returns_view())
      share(node.result, node.arguments.front());
    for (const Region& region : node.regions) {
      if (evaluator_.runs_of(region) == nullptr) continue;
      for (std::size_t i = 0; i < std::min(node.result.items.size(), region.outputs.size()); ++i)
        share(node.result.items[i], region.outputs[i]);
    }
  }

  /// A result that is a view in its region keeps all that it views.
  void cover_viewed_outputs(const Node& node, std::size_t results) {
    for (const Region& region : node.regions) {
      for (std::size_t i = 0; i < std::min(node.result.items.size(), region.outputs.size()); ++i) {
        const Operand& output = region.outputs[i];
        if (output.kind != Operand::Kind::value || of_value_[output.id] == kNoStorage) continue;
        const Tracked& viewed = tracked_[of_value_[output.id]];
        if (viewed.given_as || !evaluator_.present_value(output.id).as_tensor().base().defined())
          continue;
        for_each_storage(node.result.items[i], [&](std::size_t place) {
          Amount& bytes = tracked_[place].block.bytes;
          if (place < results || !bytes) return;
          bytes = viewed.block.bytes ? max(*bytes, *viewed.block.bytes) : Amount();
        });
      }
    }
  }

  void define(ValueId id, const Node* node) {
    const Value& value = evaluator_.present_value(id);
    for_each_tensor(value, [&](const Tensor& wrapped) {
      const Tensor& tensor = innermost(wrapped);
      std::size_t place = of_value_[id];
      if (place == kNoStorage && graph::is_onnx_kind(tensor.kind())) {
        place = add(id, wrapped, node);
      } else if (place == kNoStorage) {
        const auto [entry, is_new] = by_storage_.try_emplace(key_of(tensor), tracked_.size());
        place = is_new ? add(id, wrapped, node) : entry->second;
      }
      if (value.is_tensor()) of_value_[id] = place;
      tally_.members.emplace_back(id, place);
      tally_.largest_item = std::max(tally_.largest_item, item_size(tensor.dtype()));
      if (!tracked_[place].given_as) tracked_[place].block.last = now_;
    });
  }

  static const void* key_of(const Tensor& tensor) {
    return tensor.storage() ? &detail::impl(tensor.storage()) : tensor.identity();
  }

  std::size_t add(ValueId id, const Tensor& wrapped, const Node* node) {
    const Tensor& tensor = innermost(wrapped);
    Amount bytes = sizes_.bytes_of(tensor);
    if (!bytes) {
      tally_.memory_notes.add("the size of " + tensor.str() + " is not known", node);
    } else if (has_unseen_derivative(wrapped)) {
      tally_.memory_notes.add(kUnseenDerivative, node);
      bytes.reset();
    }
    tracked_.push_back({{bounds_.where(condition_, bytes), now_, now_, id}, &tensor});
    if (tensor.storage() && node != nullptr) note_doubts(tensor, *node);
    return tracked_.size() - 1;
  }

  void note_doubts(const Tensor& tensor, const Node& node) {
    const detail::StorageImpl& storage = detail::impl(tensor.storage());
    if (storage.unmeasured.get() == nullptr && storage.version > 0)
      tally_.memory_notes.add("a storage that is resized counts at its last size", &node);
    if (!storage.may_be || detail::is_ruled_out(storage.may_be->condition)) return;
    tally_.memory_notes.add("what may be a view or a copy counts as both", &node);
    const auto source = by_storage_.find(&detail::impl(storage.may_be->storage));
    if (source != by_storage_.end()) tracked_.back().may_be = source->second;
  }

  template <class Visit>
  void for_each_storage(const Operand& operand, const Visit& visit) {
    for_each_value(operand, [&](ValueId id) {
      if (of_value_[id] != kNoStorage) return visit(of_value_[id]);
      for_each_tensor(evaluator_.present_value(id), [&](const Tensor& item) {
        const auto found = by_storage_.find(key_of(innermost(item)));
        if (found != by_storage_.end()) visit(found->second);
      });
    });
  }

  void hold(const Operand& operand) {
    if (operand.kind == Operand::Kind::constant) return;
    for_each_storage(operand, [&](std::size_t place) { hold(place); });
  }

  void hold(std::size_t place) {
    for (; place != kNoStorage; place = tracked_[place].may_be) {
      Tracked& storage = tracked_[place];
      if (storage.given_as == Role::weight && !storage.is_read && now_ < tally_.steps.size()) {
        Amount& read = tally_.steps[now_].weight_bytes;
        read = sum(read, storage.block.bytes);
      }
      storage.is_read = true;
      storage.block.last = now_;
    }
  }

  void add_up_given(std::span<const Tracked> given) {
    Amount& weights = tally_.total.weight_bytes;
    weights = 0;
    std::vector<const Tracked*> unread;
    for (const Tracked& storage : given) {
      if (storage.given_as == Role::user) {
        tally_.input_bytes = sum(tally_.input_bytes, storage.block.bytes);
      } else if (storage.given_as == Role::weight && storage.is_read) {
        weights = sum(weights, storage.block.bytes);
      } else if (storage.given_as == Role::weight) {
        unread.push_back(&storage);
      }
    }
    if (unread.empty()) return;
    // An export lists a tied weight under each of its names, and reads only one.
    boost::unordered_flat_set<TypeKey, TypeKey::Hash> read;
    for (const Tracked& storage : given) {
      if (storage.given_as == Role::weight && storage.is_read) read.insert({storage.tensor});
    }
    for (const Tracked* storage : unread) {
      if (!read.contains({storage->tensor})) weights = sum(weights, storage->block.bytes);
    }
  }

  const graph::Evaluator& evaluator_;
  Tally& tally_;
  UpperBounds bounds_;
  StorageSizes sizes_;
  std::vector<Tracked> tracked_;
  /// Places in `tracked_`. A list is looked up by its storages.
  std::vector<std::size_t> of_value_;
  boost::unordered_flat_map<const void*, std::size_t> by_storage_;
  /// The step that runs, and where it does.
  std::size_t now_ = 0;
  SymBool condition_ = true;
};

}  // namespace

void find_lifetimes(const graph::Evaluator& evaluator, Tally& tally) {
  LifetimeFinder(evaluator, tally).run();
}

}  // namespace symshape::analysis
