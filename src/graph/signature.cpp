#include "graph/signature.hpp"

#include <string>

#include "graph/schema.hpp"

namespace symshape::graph {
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

}  // namespace

std::vector<UserInput> decode_user_inputs(io::Json graph_module, std::size_t input_count) {
  std::vector<UserInput> inputs;
  const io::Json specs = graph_module.at("signature").at("input_specs");
  if (specs.items().size() != input_count) specs.fail("must have an entry for each input");
  std::size_t position = 0;
  for (const io::Json spec : specs.items()) {
    const std::string_view kind = alternative(spec).key();
    if (kind == "user_input" || kind == "constant_input") inputs.push_back({.position = position});
    ++position;
  }

  const io::Json::Children calls = graph_module.find("module_call_graph").items();
  if (calls.size() == 0) return inputs;
  std::vector<std::string> paths = input_paths((*calls.begin()).find("signature"));
  for (std::size_t i = 0; paths.size() == inputs.size() && i < paths.size(); ++i) {
    inputs[i].path = std::move(paths[i]);
  }
  return inputs;
}

}  // namespace symshape::graph
