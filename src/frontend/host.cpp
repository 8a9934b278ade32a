#include <symshape/frontend/traced_function.hpp>

namespace symshape::frontend {
namespace {

[[noreturn]] void lacks(const HostObject& object, const std::string& member) {
  throw Error(ErrorKind::misuse, "the host's `" + object.name() + "` has no " + member);
}

void append_tag(const HostTensor& tensor, const TensorMetadata& metadata, std::string& tag) {
  const auto add = [&tag](auto number) {
    tag += std::to_string(static_cast<std::int64_t>(number)) + ' ';
  };
  add(metadata.dtype);
  add(metadata.device.type);
  add(metadata.device.index);
  add(metadata.kind);
  for (const bool flag : {metadata.requires_grad, metadata.parameter, metadata.inference,
                          metadata.conj, metadata.neg}) {
    tag += flag ? '1' : '0';
  }
  if (!metadata.wrapper && !metadata.subclass) return;
  const auto add_text = [&](const std::string& text) {
    add(text.size());
    tag += text;
  };
  if (metadata.subclass) add_text(metadata.subclass->context);
  if (metadata.wrapper) {
    add(metadata.wrapper->kind);
    add(metadata.wrapper->level);
  }
  for (const HostPart& part : tensor.parts()) {
    if (part.role == PartRole::inner) add_text(part.name);
    if (part.role == PartRole::unwrapped) append_tag(*part.tensor, part.tensor->metadata(), tag);
  }
}

}  // namespace

bool WeakHostObject::alive() const { return get() != nullptr; }

const void* HostObject::type_address() const { return type()->address(); }
Value HostObject::scalar() const { lacks(*this, "scalar"); }
bool HostObject::equals(const HostObject& other) const { return address() == other.address(); }
std::int64_t HostObject::length() const { lacks(*this, "length"); }
HostValues HostObject::keys() const { lacks(*this, "keys"); }
HostValue HostObject::lookup(const HostObject&) const { lacks(*this, "items"); }
HostValue HostObject::member(std::string_view name) const {
  const Source path = Source::named("type");
  for (std::int64_t i = 0; const HostValue ancestor = follow(path.ancestor(i)); ++i) {
    const HostValue members = ancestor->follow(path.attribute("__dict__"));
    if (HostValue found = members ? members->follow(path.item(name)) : nullptr) return found;
  }
  return nullptr;
}

bool HostObject::has(HostTrait) const { return false; }
std::shared_ptr<const HostTensor> HostObject::tensor() const { lacks(*this, "tensor"); }
std::vector<DimMark> HostObject::marks() const { return {}; }

void HostObject::read_facts(TensorFacts& facts) const {
  const std::shared_ptr<const HostTensor> host = tensor();
  const TensorMetadata metadata = host->metadata();
  for (const DescribedInt& size : metadata.sizes) facts.sizes.push_back(size.value);
  for (const DescribedInt& stride : metadata.strides) facts.strides.push_back(stride.value);
  facts.storage_offset = metadata.storage_offset;
  append_tag(*host, metadata, facts.tag);
}

HostValue Host::size_type() { return nullptr; }
HostValue Host::make_tuple(const HostValues&) { return nullptr; }
std::unique_ptr<Screen> Host::make_screen(std::vector<Expectation>) { return nullptr; }

Var Host::trace_call(Trace&, Var callee, const CallArguments&) {
  throw Break(BreakReason::unsupported_use, callee->source(), "the host cannot trace this call");
}

Var Host::trace_method(Trace&, Var tensor, std::string_view name, const CallArguments&) {
  throw Break(BreakReason::unsupported_op, tensor->source(),
              "the host cannot trace the method `" + std::string(name) + "`");
}

}  // namespace symshape::frontend
