#pragma once

#include <symshape/transforms.hpp>

#include "cli/call_record.hpp"

namespace symshape::cli {

/// `function`, which has flat inputs and outputs, under a record's `transforms`.
Function apply_transforms(Function function, io::Json transforms);

/// The flat results of `call` under a record's `transforms`, which may be missing.
Values run_transformed(Context& context, const CallRecord& call, io::Json transforms);

}  // namespace symshape::cli
