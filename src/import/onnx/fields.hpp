#pragma once

#include <cstdint>

// The numbers of the fields of onnx.proto that are read.

namespace symshape::onnx::field {

using Number = std::uint32_t;

namespace model {
enum : Number { ir_version = 1, graph = 7, opset_import = 8, functions = 25 };
}
namespace opset {
enum : Number { domain = 1, version = 2 };
}
namespace graph {
enum : Number {
  node = 1,
  initializer = 5,
  input = 11,
  output = 12,
  value_info = 13,
  sparse_initializer = 15,
};
}
namespace function {
enum : Number {
  name = 1,
  input = 4,
  output = 5,
  node = 7,
  opset_import = 9,
  domain = 10,
  attribute_proto = 11,
  overload = 13,
};
}
namespace node {
enum : Number {
  input = 1,
  output = 2,
  name = 3,
  op_type = 4,
  attribute = 5,
  domain = 7,
  overload = 8,
  metadata_props = 9,
};
}
namespace attribute {
enum : Number {
  name = 1,
  f = 2,
  i = 3,
  s = 4,
  t = 5,
  g = 6,
  floats = 7,
  ints = 8,
  strings = 9,
  tp = 14,
  type = 20,
  ref_attr_name = 21,
  sparse_tensor = 22,
};
}
namespace tensor {
enum : Number {
  dims = 1,
  data_type = 2,
  float_data = 4,
  int32_data = 5,
  string_data = 6,
  int64_data = 7,
  name = 8,
  raw_data = 9,
  double_data = 10,
  external_data = 13,
};
}
namespace sparse_tensor {
enum : Number { values = 1, indices = 2, dims = 3 };
}
namespace value_info {
enum : Number { name = 1, type = 2 };
}
namespace type {
enum : Number { tensor = 1, sequence = 4, sparse_tensor = 8, optional = 9 };
/// Within each of those.
enum : Number { element = 1, shape = 2 };
}  // namespace type
namespace shape {
enum : Number { dim = 1 };
}
namespace dim {
enum : Number { value = 1, param = 2 };
}
namespace entry {
enum : Number { key = 1, value = 2 };
}

}  // namespace symshape::onnx::field
