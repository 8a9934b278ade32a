// Finds the program in a file, and hands it to the reader of its format.

#include <filesystem>
#include <symshape/graph.hpp>

#include "graph/form/forms.hpp"
#include "import/onnx/read.hpp"
#include "import/torch/export.hpp"
#include "io/input.hpp"
#include "io/zip.hpp"

namespace symshape {
namespace {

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

Graph from_json(io::Input& input, const Registry* registry) {
  const std::string_view text = input.rest();
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) refuse("the file is empty");
  if (text[first] != '{' && text[first] != '[') {
    refuse(text.starts_with("version https://git-lfs")
               ? "the file is a pointer of Git LFS; fetch the model itself with `git lfs pull`"
               : "the file is neither a .pt2 archive nor its model.json, nor an ONNX model");
  }
  io::JsonDocument document;
  try {
    const io::Json root = document.parse_padded(text);
    return Graph(graph::is_json_form(root) ? graph::read_json(root) : torch_export::read(root),
                 registry);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::invalid_argument && error.kind() != ErrorKind::syntax) throw;
    refuse(error.what());
  }
}

/// `folder` is where its external data may lie, or is empty.
Graph from_onnx(io::Input& input, const std::filesystem::path& folder, const Registry* registry) {
  try {
    Graph graph(onnx::read_model(input, folder), registry);
    graph.verify();
    return graph;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::invalid_argument) throw;
    refuse(error.what());
  }
}

std::filesystem::path folder_of(const std::string& path) {
  std::error_code ignored;
  return path == "-" ? ""
                     : canonical(std::filesystem::absolute(path, ignored).parent_path(), ignored);
}

/// `open` gives the best entry of one archive.
template <class Open>
io::Input program_in(Open open) {
  bool has_compiled_code = false;
  std::unique_ptr<io::Stream> entry = open([&](std::string_view name) {
    has_compiled_code = has_compiled_code || name.find("data/aotinductor/") != name.npos;
    return rank_entry(name);
  });
  if (entry) return io::Input(std::move(entry));
  refuse(has_compiled_code
             ? "this is an AOTInductor package, which holds compiled code and no graph; save the "
               "exported program itself with torch.export.save"
             : "the archive has no models/model.json; it was not written by torch.export.save");
}

io::Input program_in_memory(std::string_view archive) {
  return program_in(
      [&](const io::EntryRank& rank) { return io::open_zip_memory_entry(archive, rank); });
}

Graph from_entry(io::Input outer, const Registry* registry) {
  if (!io::is_zip(outer.peek(4))) return from_json(outer, registry);
  io::Input inner = program_in_memory(outer.rest());
  return from_json(inner, registry);
}

/// `path` is where `input` can be opened again, if it can. Then an archive's weights stay unread.
Graph from_input(io::Input& input, const std::string* path, const Registry* registry) {
  if (!io::is_zip(input.peek(4))) return from_json(input, registry);
  if (path == nullptr) return from_entry(program_in_memory(input.rest()), registry);
  return from_entry(
      program_in([&](const io::EntryRank& rank) { return io::open_zip_file_entry(*path, rank); }),
      registry);
}

}  // namespace

Graph Graph::load(const std::string& path, const Registry* registry) {
  io::Input input(path);
  if (io::is_protobuf(input.peek(1))) return from_onnx(input, folder_of(path), registry);
  return from_input(input, path != "-" && input.is_plain_file() ? &path : nullptr, registry);
}

Graph Graph::parse(std::string_view bytes, const Registry* registry) {
  if (io::is_zip(bytes)) return from_entry(program_in_memory(bytes), registry);
  io::Input input(io::open_memory(bytes));
  if (io::is_protobuf(input.peek(1))) return from_onnx(input, {}, registry);
  return from_input(input, nullptr, registry);
}

}  // namespace symshape
