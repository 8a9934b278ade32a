#pragma once

#include <string_view>
#include <symshape/tensor.hpp>

// Without hints, nothing says whether `reshape` or `contiguous` gives a view or a copy. The result
// gets a storage of its own that *may be* the operand's, and whatever would depend on which it is
// throws `data_dependent`, unless the facts have since ruled the view out. In such an error, `what`
// is the thing that would depend on it.

namespace symshape::detail {

/// States that the new storage `copy` may be that of `source`, but only where `condition` holds.
void note_possible_alias(const Storage& copy, const Tensor& source, SymBool condition);
/// States that the two may be one tensor, so that a change of layout in place may reach both.
void note_possibly_same(const Tensor& a, const Tensor& b, SymBool condition);

/// Where the two may be one storage. It is true for the same handle.
SymBool may_be_same(const Storage& a, const Storage& b);

/// Whether the facts rule out `condition`, under which something may be an alias.
bool is_ruled_out(SymBool condition);
/// Throws unless they do.
void rule_out_alias(SymBool condition, std::string_view what);
/// Throws if `storage` may be an earlier one.
void require_own_storage(const Storage& storage, std::string_view what);
/// Also throws if a later storage that is still in use may be this one.
void require_known_aliases(const Storage& storage, std::string_view what);
/// Throws if `tensor` may be another one that is still in use.
void require_own_identity(const Tensor& tensor, std::string_view what);

}  // namespace symshape::detail
