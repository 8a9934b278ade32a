#pragma once

#include <string>
#include <string_view>
#include <symshape/error.hpp>
#include <symshape/value.hpp>

#include "io/json.hpp"

// The leaves of `torch.export`'s schema.

namespace symshape::torch_export {

/// What a code that is not known throws.
class NotModelled final : public Error {
 public:
  explicit NotModelled(const std::string& subject)
      : Error(ErrorKind::unsupported, subject + " is not modelled"), subject_(subject) {}
  const std::string& subject() const { return subject_; }

 private:
  std::string subject_;
};

/// The one member of a union, such as `{"as_int": 3}`.
io::Json alternative(io::Json value);

DType decode_dtype(io::Json code);
TensorKind decode_tensor_kind(io::Json code);
Device decode_device(io::Json device);
/// The alternative of an argument that names no value and no graph.
Value decode_constant(io::Json alternative);

}  // namespace symshape::torch_export
