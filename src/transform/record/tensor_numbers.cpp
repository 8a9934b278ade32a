#include "transform/record/tensor_numbers.hpp"

#include "transform/signature.hpp"
#include "transform/wrapper.hpp"

namespace symshape::transform {

void TensorNumbers::add(Arguments values) {
  visit_all(values, [&](const Tensor& tensor) {
    if (numbers_.emplace(tensor.identity(), entries_.size()).second) entries_.push_back({tensor});
  });
}

void TensorNumbers::add(const Recording& recording) {
  add(recording.inputs);
  for (const RecordedCall& call : recording.calls) {
    add(call.arguments);
    const Tensors written = written_tensors(*call.op, call.arguments);
    for (std::size_t n = 0; n < call.earlier_layouts.size(); ++n) {
      Entry& entry = entries_[(*this)[written[n]]];
      if (entry.first_layout == nullptr) entry.first_layout = &call.earlier_layouts[n];
    }
    for (const Recording& program : call.programs) add(program);
    add(Arguments(&call.result, 1));
  }
  add(recording.outputs);
}

}  // namespace symshape::transform
