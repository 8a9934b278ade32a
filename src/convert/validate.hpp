#pragma once

#include <string>
#include <symshape/description.hpp>
#include <symshape/error.hpp>

namespace symshape::detail {

/// Throws an error that starts `tensor 3 at L['x']` and goes on with `complaint`.
[[noreturn]] void refuse(ErrorKind kind, const TensorDescription& tensor, const Source& source,
                         const std::string& complaint);

/// Refuses a description that no real tensor has, or whose tensor is not modelled. Its parts are
/// read only as far as they must fit it.
void validate(const TensorDescription& tensor, const Source& source);

/// The block size of a valid BSR or BSC tensor, and none for other kinds.
Ints block_size(const TensorDescription& tensor);

}  // namespace symshape::detail
