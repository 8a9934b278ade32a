#include "cli/op_transforms.hpp"

namespace symshape::cli {

Values run_transformed(Context& context, const CallRecord& call, io::Json transforms) {
  if (transforms.items().size() > 0) throw Error(ErrorKind::unsupported, "transforms");
  return call.run(context, Values(call.inputs.begin(), call.inputs.end()));
}

}  // namespace symshape::cli
