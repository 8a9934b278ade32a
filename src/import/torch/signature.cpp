// What each input and output of an exported program is for.

#include <algorithm>
#include <string>

#include "import/torch/export.hpp"
#include "import/torch/schema.hpp"

namespace symshape::torch_export {
namespace {

/// Adds the path of each leaf of a serialized pytree. An empty path is one that is not known.
void add_leaves(io::Json tree, const std::string& path, std::vector<std::string>& leaves) {
  if (!tree.find("type")) {
    leaves.push_back(path);
    return;
  }
  const std::string_view type = tree.at("type").as_string();
  const bool indexed = type == "builtins.tuple" || type == "builtins.list";
  std::vector<std::string> keys;
  if (type == "builtins.dict" || type == "collections.OrderedDict") {
    io::JsonDocument context;
    for (const io::Json key : context.parse(tree.at("context").as_string()).items()) {
      keys.emplace_back(key.is_string() ? key.as_string() : key.raw());
    }
  }
  std::size_t index = 0;
  for (const io::Json child : tree.at("children_spec").items()) {
    std::string child_path;
    if (!path.empty() && (indexed || index < keys.size())) {
      child_path = path + "_" + (indexed ? std::to_string(index) : keys[index]);
    }
    add_leaves(child, child_path, leaves);
    ++index;
  }
}

std::vector<std::string> input_paths(io::Json call_signature) {
  std::vector<std::string> leaves;
  const io::Json::Children names = call_signature.find("forward_arg_names").items();
  if (names.size() == 0) return leaves;
  io::JsonDocument spec;
  const io::Json call = spec.parse(call_signature.at("in_spec").as_string()).at(1);
  io::Json::Iterator name = names.begin();
  for (const io::Json group : call.at("children_spec").items()) {  // Positional, then keyword.
    for (const io::Json argument : group.at("children_spec").items()) {
      if (name == names.end()) return {};
      add_leaves(argument, std::string((*name).as_string()), leaves);
      ++name;
    }
  }
  return leaves;
}

/// Each kind of entry names its owner under a key of its own, such as `buffer_name`.
std::string owner_of(io::Json spec) {
  for (const io::Json member : spec.members()) {
    if (member.key().ends_with("_name") && member.is_string())
      return std::string(member.as_string());
  }
  return "";
}

Port port_of(io::Json entry, bool is_input) {
  const io::Json spec = alternative(entry);
  const std::string_view kind = spec.key();
  if (kind == "token") return {Role::token};
  if (kind == "user_input" || kind == "constant_input" || kind == "user_output" ||
      kind == "loss_output") {
    return {Role::user};
  }
  if (is_input) return {Role::weight, owner_of(spec)};
  if (kind.ends_with("_mutation")) return {Role::mutation, owner_of(spec)};
  if (kind.starts_with("gradient_to_")) return {Role::gradient, owner_of(spec)};
  throw NotModelled("the kind of output `" + std::string(kind) + "`");
}

std::vector<Port> decode_ports(io::Json specs, std::size_t count, bool of_inputs) {
  if (specs.items().size() != count) {
    specs.fail(of_inputs ? "must have an entry for each input"
                         : "must have an entry for each output");
  }
  std::vector<Port> ports;
  ports.reserve(count);
  for (const io::Json spec : specs.items()) ports.push_back(port_of(spec, of_inputs));
  return ports;
}

}  // namespace

void decode_signature(io::Json graph_module, Export& program) {
  GraphParts& parts = program.parts;
  const io::Json signature = graph_module.at("signature");
  parts.input_ports = decode_ports(signature.at("input_specs"), parts.body.inputs.size(), true);
  if (const io::Json specs = signature.find("output_specs"); specs.items().size() > 0) {
    parts.output_ports = decode_ports(specs, parts.body.outputs.size(), false);
  }

  program.paths.resize(parts.input_ports.size());
  const io::Json::Children calls = graph_module.find("module_call_graph").items();
  if (calls.size() == 0) return;
  std::vector<std::string> paths = input_paths((*calls.begin()).find("signature"));
  const auto is_users = [](const Port& port) { return port.role == Role::user; };
  if (std::count_if(parts.input_ports.begin(), parts.input_ports.end(), is_users) !=
      std::ssize(paths))
    return;
  for (std::size_t i = 0, next = 0; i < parts.input_ports.size(); ++i) {
    if (is_users(parts.input_ports[i])) program.paths[i] = std::move(paths[next++]);
  }
}

}  // namespace symshape::torch_export
