#pragma once

// The whole C++ API, but for dlpack.hpp and mlir.hpp, which need DLPack and MLIR, the typed calls
// of aten.hpp, and lite.hpp for C++17. The C API is symshape.h.
//
// A later release may add enumerators at the end of an enum, fields with defaults at the end of a
// struct, and overloads. So give a `switch` a default, and do not take a struct apart with a
// structured binding. The namespaces `detail`, `graph`, `runtime` and `transform` are not API.

#include <symshape/arithmetic.hpp>
#include <symshape/branch.hpp>
#include <symshape/build.hpp>
#include <symshape/compare.hpp>
#include <symshape/compile.hpp>
#include <symshape/constraints.hpp>
#include <symshape/contents.hpp>
#include <symshape/context.hpp>
#include <symshape/converter.hpp>
#include <symshape/costs.hpp>
#include <symshape/counters.hpp>
#include <symshape/crossref.hpp>
#include <symshape/custom_function.hpp>
#include <symshape/data_dependent.hpp>
#include <symshape/describer.hpp>
#include <symshape/description.hpp>
#include <symshape/device.hpp>
#include <symshape/dtype.hpp>
#include <symshape/error.hpp>
#include <symshape/frontend/trace.hpp>
#include <symshape/graph.hpp>
#include <symshape/graph/builder.hpp>
#include <symshape/graph/conventions.hpp>
#include <symshape/graph/nodes.hpp>
#include <symshape/graph/transformed.hpp>
#include <symshape/guard_program.hpp>
#include <symshape/inference.hpp>
#include <symshape/inspect.hpp>
#include <symshape/layout.hpp>
#include <symshape/layout_questions.hpp>
#include <symshape/loops.hpp>
#include <symshape/metadata_difference.hpp>
#include <symshape/named_parts.hpp>
#include <symshape/onnx.hpp>
#include <symshape/op_context.hpp>
#include <symshape/operator.hpp>
#include <symshape/operator_parts.hpp>
#include <symshape/prove.hpp>
#include <symshape/recorder.hpp>
#include <symshape/registry.hpp>
#include <symshape/report_page.hpp>
#include <symshape/rule_file.hpp>
#include <symshape/rule_parts.hpp>
#include <symshape/shape_env.hpp>
#include <symshape/simplify.hpp>
#include <symshape/source.hpp>
#include <symshape/source_text.hpp>
#include <symshape/stack.hpp>
#include <symshape/storage_guard.hpp>
#include <symshape/stored.hpp>
#include <symshape/sym.hpp>
#include <symshape/target.hpp>
#include <symshape/tensor.hpp>
#include <symshape/transforms.hpp>
#include <symshape/value.hpp>
#include <symshape/variant_cache.hpp>
#include <symshape/version.hpp>
#include <symshape/walk.hpp>
