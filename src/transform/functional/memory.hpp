#pragma once

#include <cstdint>
#include <memory>

#include "transform/functional/view_step.hpp"

namespace symshape::transform {

/// How a view is reached from the tensor that owns its memory, last step first.
struct ViewPath {
  ViewPath(std::shared_ptr<const ViewPath> earlier, ViewStep last, bool by_strides = false,
           bool may_leave = false);
  ~ViewPath();

  mutable std::shared_ptr<const ViewPath> before;
  ViewStep step;
  /// Whether the path is one `strided_step`.
  bool strided;
  /// Whether each of its steps can be undone.
  bool invertible;
  /// Whether it may lead to places of the storage that are no elements of the owner.
  bool may_leave_owner;
};

using SharedPath = std::shared_ptr<const ViewPath>;

/// What a functional tensor and its views have instead of a storage: the contents of the tensor
/// that is no view, which each write replaces.
class Memory {
 public:
  /// `owner` is a plain tensor with the layout and the storage that eager would have.
  Memory(Tensor contents, Tensor owner);

  const Tensor& owner() const { return owner_; }
  const Tensor& contents() const { return contents_; }
  /// How many writes there have been.
  std::int64_t generation() const { return generation_; }

  /// The contents of the view at the end of `path`.
  Tensor read(Context& context, const SharedPath& path, Removal removal);
  /// Gives new contents to the view that `path` leads to and that is laid out like `view`.
  void write(Context& context, SharedPath path, const Tensor& view, Tensor contents,
             Removal removal);

  /// Another input lies in the same storage, so a write would have to reach it too.
  bool shared_by_inputs = false;

 private:
  /// The contents in the owner's layout, which strides into the storage presume.
  const Tensor& laid_out(Context& context);
  void require_inside_owner(ShapeEnv& env, const Tensor& view) const;

  Tensor first_;
  Tensor contents_;
  Tensor owner_;
  std::int64_t generation_ = 0;
};

/// Whether several elements along `dim` may lie at one place, as after `expand`.
inline bool is_stretched(const Layout& layout, std::int64_t dim) {
  return layout.strides[dim].is(0) && !layout.sizes[dim].is(1) && !is_empty(layout.sizes).is(true);
}

/// Whether the two are read from their memory in the same way.
bool reads_alike(const Tensor& a, const Tensor& b);
/// Whether the two are evidently the same but for strides that address nothing.
bool addresses_alike(ShapeEnv& env, const Layout& a, const Layout& b);

}  // namespace symshape::transform
