// Finds the program in a file, checks its version, and decodes what stands around its graph.

#include <symshape/graph.hpp>
#include <symshape/registry.hpp>

#include "graph/decode.hpp"
#include "graph/input_symbols.hpp"
#include "graph/signature.hpp"
#include "io/input.hpp"
#include "io/zip.hpp"

namespace symshape {
namespace graph {
namespace {

/// Minor versions only add to the schema, so any of them is read.
constexpr std::int64_t kSchemaMajor = 8;

[[noreturn]] void refuse(const std::string& cause) { throw Error(ErrorKind::invalid_file, cause); }

int rank_entry(std::string_view name) {
  if (name.ends_with(".pt2")) return 1;  // The archive itself was zipped.
  if (!name.ends_with(".json")) return 0;
  const std::string path = "/" + std::string(name);
  if (path.ends_with("/models/model.json")) return 4;
  if (path.ends_with("/model.json") || path.ends_with("/serialized_exported_program.json"))
    return 3;
  return std::string_view(path).substr(0, path.rfind('/')).ends_with("/models") ? 2 : 0;
}

void check_version(io::Json root) {
  if (!root.is_object() || !root.find("schema_version")) {
    refuse("this is JSON, but no program of torch.export: it has no `schema_version`");
  }
  const io::Json version = root.at("schema_version");
  const io::Json major = version.is_object() ? version.at("major") : version;
  if (major.as_int() != kSchemaMajor) {
    refuse("the schema version is " + std::string(major.raw()) + ", and only version " +
           std::to_string(kSchemaMajor) + " is known; export the model again with a PyTorch that " +
           "writes that, such as 2.13");
  }
}

/// A bound past 64 bits excludes no size.
std::optional<std::int64_t> decode_bound(io::Json bound) {
  return bound && !bound.is_big_int() ? std::optional(bound.as_int()) : std::nullopt;
}

void decode(io::Json root, const Registry& registry, Program& program) {
  check_version(root);
  const io::Json module = root.at("graph_module");
  decode_body(module.at("graph"), registry, program);
  program.user_inputs = decode_user_inputs(module, program.body.inputs.size());
  for (const io::Json range : root.at("range_constraints").members()) {
    const io::Json min = range.find("min_val");
    const io::Json max = range.find("max_val");
    if (min.is_real() || max.is_real()) continue;  // Of a float that depends on data.
    program.ranges.push_back({std::string(range.key()), {decode_bound(min), decode_bound(max)}});
  }
  for (const io::Json guard : root.find("guards_code").items()) {
    program.guards_code.emplace_back(guard.as_string());
  }
  find_input_symbols(program);
}

std::shared_ptr<const Program> read_json(io::Input& input, const Registry* registry) {
  const std::string_view text = input.rest();
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) refuse("the file is empty");
  if (text[first] != '{' && text[first] != '[') {
    refuse("the file is neither a .pt2 archive nor the model.json of one");
  }
  io::JsonDocument document;
  auto program = std::make_shared<Program>();
  try {
    decode(document.parse_padded(text), registry != nullptr ? *registry : Registry::aten(),
           *program);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::invalid_argument && error.kind() != ErrorKind::syntax) throw;
    refuse(error.what());
  }
  return program;
}

io::Input entry_text(std::unique_ptr<io::Stream> entry) {
  if (!entry) {
    refuse("the archive has no models/model.json; it was not written by torch.export.save");
  }
  return io::Input(std::move(entry));
}

std::shared_ptr<const Program> read_entry(std::unique_ptr<io::Stream> entry,
                                          const Registry* registry) {
  io::Input outer = entry_text(std::move(entry));
  if (!io::is_zip(outer.peek(4))) return read_json(outer, registry);
  io::Input inner = entry_text(io::open_zip_memory_entry(outer.rest(), rank_entry));
  return read_json(inner, registry);
}

/// `path` is where `input` can be opened again, if it can. Then an archive's weights stay unread.
std::shared_ptr<const Program> read(io::Input& input, const std::string* path,
                                    const Registry* registry) {
  if (!io::is_zip(input.peek(4))) return read_json(input, registry);
  return read_entry(path != nullptr ? io::open_zip_file_entry(*path, rank_entry)
                                    : io::open_zip_memory_entry(input.rest(), rank_entry),
                    registry);
}

}  // namespace
}  // namespace graph

Graph Graph::load(const std::string& path, const Registry* registry) {
  io::Input input(path);
  return Graph(
      graph::read(input, path != "-" && input.is_plain_file() ? &path : nullptr, registry));
}

Graph Graph::parse(std::string_view bytes, const Registry* registry) {
  if (io::is_zip(bytes)) {
    return Graph(graph::read_entry(io::open_zip_memory_entry(bytes, graph::rank_entry), registry));
  }
  io::Input input(io::open_memory(bytes));
  return Graph(graph::read(input, nullptr, registry));
}

std::size_t Graph::node_count() const { return program_->node_count; }

const std::vector<std::string>& Graph::missing_operators() const {
  return program_->missing_operators;
}

std::vector<SymbolBounds> Graph::symbols() const {
  std::vector<SymbolBounds> symbols;
  for (const graph::InputSymbol& symbol : program_->symbols) {
    symbols.push_back({symbol.name, symbol.bounds});
  }
  return symbols;
}

std::optional<SymbolBounds> Graph::resolve(std::string_view size, const Bounds& bounds) const {
  return graph::resolve_size(*program_, size, bounds);
}

}  // namespace symshape
