#include "import/torch/export.hpp"

#include <symshape/error.hpp>

namespace symshape::torch_export {
namespace {

/// Minor versions only add to the schema, so any of them is read.
constexpr std::int64_t kSchemaMajor = 8;

void check_version(io::Json root) {
  if (!root.is_object() || !root.find("schema_version")) {
    throw Error(ErrorKind::invalid_file,
                "this is JSON, but no program of torch.export: it has no `schema_version`");
  }
  const io::Json version = root.at("schema_version");
  const io::Json major = version.is_object() ? version.at("major") : version;
  if (major.as_int() != kSchemaMajor) {
    throw Error(ErrorKind::invalid_file,
                "the schema version is " + std::string(major.raw()) + ", and only version " +
                    std::to_string(kSchemaMajor) +
                    " is known; export the model again with a PyTorch that " +
                    "writes that, such as 2.13");
  }
}

}  // namespace

GraphParts read(io::Json root) {
  check_version(root);
  const io::Json module = root.at("graph_module");
  Export program;
  program.parts.guards_recorded = !root.find("guards_code").is_missing();
  decode_body(module.at("graph"), program);
  decode_signature(module, program);
  decode_symbols(root.at("range_constraints"), program);
  decode_guards(root.find("guards_code"), program);
  return std::move(program.parts);
}

}  // namespace symshape::torch_export
