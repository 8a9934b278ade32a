#include <algorithm>

#include "ops/onnx/families.hpp"

namespace symshape::onnx {
namespace {

Tensor full_match(OpContext&, Input x) { return like(x, DType::boolean); }

Tensors split_strings(OpContext& op, Input x) {
  if (!x.ranked()) return {like(x), unranked(DType::int64)};
  Dims sizes = x.sizes();
  sizes.push_back(unknown_size(op));
  return {tensor_of(sizes, DType::string), like(x, DType::int64)};
}

/// If every word is dropped, one empty string remains.
Tensor normalize_strings(OpContext& op, Input x, const Value& stopwords) {
  const SymInt most = max(x.size(-1), 1);
  Dims sizes = x.sizes();
  sizes.back() = stopwords.as_list().empty() ? most : op.unbacked_size(1, most);
  return tensor_of(sizes, DType::string);
}

Tensor count_ngrams(OpContext& op, Input x, const Ints& columns) {
  op.require(x.rank() <= 2 && !columns.empty(), "it needs 1 or 2 dimensions, and an n-gram");
  Dims sizes = x.sizes().slice(0, x.rank() == 2 ? 1 : 0);
  sizes.push_back(size_from(op, SymInt(*std::max_element(columns.begin(), columns.end())) + 1));
  return tensor_of(sizes, DType::float32);
}

}  // namespace

void define_text(Catalog& catalog) {
  catalog.def_typed("RegexFullMatch(Tensor X, *, str pattern='') -> Tensor", full_match);
  catalog
      .def_typed(
          "StringSplit(Tensor X, *, str delimiter='', int? maxsplit=None) -> (Tensor, Tensor)",
          split_strings)
      .data_dependent();
  catalog
      .def(
          "StringNormalizer(Tensor X, *, str[] stopwords=[], str case_change_action='NONE', "
          "int is_case_sensitive=0, str? locale=None) -> Tensor",
          normalize_strings)
      .data_dependent();
  catalog.def_typed(
      "TfIdfVectorizer(Tensor X, *, int[] ngram_indexes, int[] ngram_counts, int min_gram_length, "
      "int max_gram_length, int max_skip_count, str mode, int[]? pool_int64s=None, str[]? "
      "pool_strings=None, "
      "float[]? weights=None) -> Tensor",
      count_ngrams);
}

}  // namespace symshape::onnx
