#pragma once

#include "cli/call_record.hpp"

namespace symshape::cli {

/// The flat results of `call` under a record's `transforms`, which may be missing.
Values run_transformed(Context& context, const CallRecord& call, io::Json transforms);

}  // namespace symshape::cli
