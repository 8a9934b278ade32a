#include <symshape/compile.hpp>
#include <symshape/variant_cache.hpp>

#include "capi/handles.hpp"

using namespace symshape;
using namespace symshape::capi;

struct symshape_program {
  GuardProgram program;
};

struct symshape_cache {
  VariantCache cache;
};

namespace {

Signature signature_of(ShapeEnv& env, const symshape_signature* given, bool unbacked) {
  if (given == nullptr) return scalar_signature(env, unbacked);
  Signature signature;
  const size_t count = given->tensor_count;
  for (size_t i = 0; i < count; ++i) {
    signature.tensors.push_back({source_of(items_of(given->tensors, count)[i]),
                                 items_of(given->ranks, count)[i],
                                 given->tags != nullptr ? given->tags[i] : 0});
  }
  for (const char* text : items_of(given->ints, given->int_count))
    signature.ints.push_back({source_of(text)});
  for (const char* text : items_of(given->floats, given->float_count))
    signature.floats.push_back(source_of(text));
  return signature;
}

// The two records are laid out alike, so a check copies and allocates nothing.
static_assert(sizeof(TensorRecord) == sizeof(symshape_tensor_record));
static_assert(offsetof(TensorRecord, strides) == offsetof(symshape_tensor_record, strides));
static_assert(offsetof(TensorRecord, storage_offset) ==
              offsetof(symshape_tensor_record, storage_offset));
static_assert(offsetof(TensorRecord, rank) == offsetof(symshape_tensor_record, rank));
static_assert(offsetof(TensorRecord, tag) == offsetof(symshape_tensor_record, tag));

Call call_of(const symshape_inputs* inputs) {
  const symshape_inputs& given = need(inputs);
  return {items_of(reinterpret_cast<const TensorRecord*>(given.tensors), given.tensor_count),
          items_of(given.ints, given.int_count), items_of(given.floats, given.float_count)};
}

}  // namespace

symshape_status symshape_bind(symshape_env* env, const char* source, const symshape_value* value) {
  return guarded([&] {
    need(env).shapes->bind(Source::parse(text_of(source)), value_in(*env, value).as_int());
  });
}

symshape_status symshape_compile_guards(symshape_env* env, const symshape_signature* signature,
                                        symshape_value* const* outputs, size_t count,
                                        symshape_program** program) {
  return give(program, [&] {
    CompileOptions options;
    for (const Value& value : values_in(need(env), outputs, count))
      options.outputs.push_back(value.as_int());
    ShapeEnv& shapes = *env->shapes;
    return new symshape_program{
        compile_guards(shapes, signature_of(shapes, signature, false), options)};
  });
}

symshape_status symshape_compile_asserts(symshape_env* env, const symshape_signature* signature,
                                         symshape_program** program) {
  return give(program, [&] {
    ShapeEnv& shapes = *need(env).shapes;
    return new symshape_program{compile_asserts(shapes, signature_of(shapes, signature, true))};
  });
}

symshape_status symshape_program_run(const symshape_program* program, const symshape_inputs* inputs,
                                     int64_t* outputs, size_t count, bool* accepted) {
  return give(accepted, [&] {
    const GuardProgram& guards = need(program).program;
    return count == 0 ? guards.accepts(call_of(inputs))
                      : guards.run(call_of(inputs), {}, items_of(outputs, count));
  });
}

symshape_status symshape_program_explain(const symshape_program* program,
                                         const symshape_inputs* inputs, char** text) {
  return give(text, [&] {
    const auto failure = need(program).program.explain(call_of(inputs));
    return failure ? new_text(failure->str()) : nullptr;
  });
}

void symshape_program_free(symshape_program* program) { delete program; }

symshape_status symshape_cache_new(size_t limit, symshape_cache** cache) {
  return give(cache, [&] { return new symshape_cache{VariantCache(limit)}; });
}

symshape_status symshape_cache_add(symshape_cache* cache, const symshape_program* program,
                                   size_t* index) {
  return give(index, [&] {
    if (const Variant* added = need(cache).cache.add(need(program).program)) return added->index;
    throw Error(ErrorKind::limit,
                "the cache holds its " + std::to_string(cache->cache.limit()) + " variants");
  });
}

symshape_status symshape_cache_find(const symshape_cache* cache, const symshape_inputs* inputs,
                                    int64_t* index) {
  return give(index, [&] {
    const Variant* found = need(cache).cache.find(call_of(inputs));
    return found != nullptr ? static_cast<int64_t>(found->index) : -1;
  });
}

void symshape_cache_free(symshape_cache* cache) { delete cache; }
