// Joins the entries of a record, which name one another by id, into descriptions.

#include <algorithm>
#include <symshape/description.hpp>
#include <symshape/error.hpp>
#include <unordered_map>

#include "convert/read_metadata.hpp"
#include "convert/torch_names.hpp"
#include "io/input.hpp"
#include "io/json.hpp"

namespace symshape {
namespace {

/// PyTorch's convention is that a missing number is 0.
std::int64_t number_or_zero(io::Json entry, std::string_view key) {
  const io::Json number = entry.find(key);
  return number ? number.as_int() : 0;
}

/// The entries of one kind: a list of a record, or what the lines of a log have under a key.
std::vector<io::Json> entries(io::Json root, std::string_view list, std::string_view log_key) {
  std::vector<io::Json> found;
  if (root.is_array()) {
    for (const io::Json line : root.items()) {
      if (const io::Json entry = line.find(log_key)) found.push_back(entry);
    }
    return found;
  }
  for (const io::Json entry : (list == "storages" ? root.find(list) : root.at(list)).items()) {
    found.push_back(entry);
  }
  return found;
}

class Linker {
 public:
  explicit Linker(io::Json record) {
    for (const io::Json entry : entries(record, "storages", "describe_storage")) {
      const std::int64_t id = number_or_zero(entry, "id");
      if (entry.find("size").is_string()) {
        throw Error(ErrorKind::unsupported, "storage " + std::to_string(id) +
                                                " is already symbolic, which is not modelled");
      }
      const std::int64_t bytes = number_or_zero(entry, "size");
      if (storage_bytes_.emplace(id, bytes).first->second != bytes) repeated(entry, id);
    }
    const std::vector<io::Json> tensors = entries(record, "tensors", "describe_tensor");
    for (const io::Json entry : tensors) {
      const std::int64_t id = number_or_zero(entry, "id");
      const Slot& first = tensors_.emplace(id, Slot{entry, nullptr, 0}).first->second;
      if (first.entry.raw() != entry.raw()) repeated(entry, id);
    }
    for (const io::Json entry : tensors) resolve(number_or_zero(entry, "id"), entry);
  }

  SharedDescription tensor(std::int64_t id, io::Json mention) { return resolve(id, mention).built; }

 private:
  struct Slot {
    io::Json entry;
    SharedDescription built;
    std::int64_t height;  // The longest chain of parts under it.
  };

  // A log may have one entry twice, which is no fault.
  [[noreturn]] static void repeated(io::Json entry, std::int64_t id) {
    entry.fail("repeats the id " + std::to_string(id) + " with another description");
  }

  Slot& find(std::int64_t id, io::Json mention) {
    const auto found = tensors_.find(id);
    if (found == tensors_.end()) {
      mention.fail("names tensor " + std::to_string(id) + ", which is not described");
    }
    return found->second;
  }

  const Slot& resolve(std::int64_t id, io::Json mention) {
    Slot& slot = find(id, mention);
    if (!slot.built) {
      refuse_cycle(id, mention);
      open_.push_back(id);
      build(id, slot);
      open_.pop_back();
    }
    return slot;
  }

  void refuse_cycle(std::int64_t id, io::Json mention) const {
    auto link = std::find(open_.begin(), open_.end(), id);
    if (link == open_.end()) return;
    std::string chain;
    for (; link != open_.end(); ++link) chain += std::to_string(*link) + " -> ";
    mention.fail("closes a cycle of tensors: " + chain + std::to_string(id));
  }

  static void limit_depth(std::int64_t id, std::int64_t depth) {
    if (depth <= kMaxDescriptionDepth) return;
    throw Error(ErrorKind::limit, "tensor " + std::to_string(id) + " is in a chain of more than " +
                                      std::to_string(kMaxDescriptionDepth) + " links");
  }

  std::shared_ptr<TensorDescription> without_parts(std::int64_t id, io::Json entry) const {
    auto tensor = std::make_shared<TensorDescription>();
    tensor->id = id;
    try {
      tensor->metadata = detail::read_metadata(entry);
    } catch (const Error& error) {
      throw Error(error.kind(), "tensor " + std::to_string(id) + ": " + error.what());
    }
    if (const io::Json storage = entry.find("storage")) tensor->storage = storage_at(storage);
    return tensor;
  }

  void build(std::int64_t id, Slot& slot) {
    limit_depth(id, static_cast<std::int64_t>(open_.size()) - 1);
    std::shared_ptr<TensorDescription> tensor = without_parts(id, slot.entry);
    const auto add_part = [&](PartRole role, io::Json link, std::string_view name) {
      if (detail::is_sparse_array(role)) {
        // The values of a sparse tensor are a view of it, and that is no cycle.
        const io::Json entry = find(link.as_int(), link).entry;
        tensor->parts.push_back({role, without_parts(link.as_int(), entry), {}});
        return;
      }
      const Slot& part = resolve(link.as_int(), link);
      slot.height = std::max(slot.height, part.height + 1);
      tensor->parts.push_back({role, part.built, std::string(name)});
    };
    for (const PartRole role : detail::kSingleRoles) {
      const io::Json link = slot.entry.find(detail::part_key(role, tensor->metadata.kind));
      if (link) add_part(role, link, {});
    }
    for (const io::Json link : slot.entry.find("attrs").members()) {
      add_part(PartRole::inner, link, link.key());
    }
    limit_depth(id, slot.height);
    slot.built = std::move(tensor);
  }

  StorageDescription storage_at(io::Json link) const {
    const auto found = storage_bytes_.find(link.as_int());
    if (found == storage_bytes_.end()) {
      link.fail("names storage " + std::to_string(link.as_int()) + ", which is not described");
    }
    return {found->first, found->second, nullptr};
  }

  std::unordered_map<std::int64_t, std::int64_t> storage_bytes_;
  std::unordered_map<std::int64_t, Slot> tensors_;
  std::vector<std::int64_t> open_;
};

}  // namespace

std::vector<DescribedInput> parse_descriptions(std::string_view json, std::size_t first_line) {
  io::Input input(io::open_memory(json));
  io::JsonDocument document;
  const io::Json record = document.parse_padded(input.rest(), first_line);
  Linker linker(record);
  std::vector<DescribedInput> inputs;
  std::unordered_map<Source, std::int64_t> fetched;
  for (const io::Json entry : entries(record, "inputs", "describe_source")) {
    const std::int64_t id = number_or_zero(entry, "id");
    const std::string_view text = entry.at("source").as_string();
    const Source source = text.empty() ? Source() : Source::parse(text);
    if (source) {
      const auto [first, is_new] = fetched.emplace(source, id);
      if (first->second != id) entry.fail("gives a second tensor the source " + source.str());
      if (!is_new && record.is_array()) continue;
    }
    inputs.push_back({source, linker.tensor(id, entry)});
  }
  return inputs;
}

}  // namespace symshape
