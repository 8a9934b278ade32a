#ifndef SYMSHAPE_SYMSHAPE_H
#define SYMSHAPE_SYMSHAPE_H

/* The C API. Each function has the meaning of its C++ namesake; see docs/getting-started-c.md.
 *
 * A function that can fail returns a status, and writes through its last pointers only on success.
 * A null handle, or a value of another environment, is SYMSHAPE_MISUSE. The caller frees each
 * handle and each `char*` that it gets, in any order; freeing null does nothing. Arguments are only
 * borrowed. An environment and all that was made with it belong to one thread at a time. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

typedef enum symshape_status {
  SYMSHAPE_OK = 0,
  SYMSHAPE_INVALID_ARGUMENT = 1,
  SYMSHAPE_UNSUPPORTED = 2,
  SYMSHAPE_SYNTAX = 3,
  SYMSHAPE_INVALID_FILE = 4,
  SYMSHAPE_CONTRADICTION = 5,
  SYMSHAPE_DATA_DEPENDENT = 6,
  SYMSHAPE_CONSTRAINT_VIOLATION = 7,
  SYMSHAPE_ARITHMETIC = 8,
  SYMSHAPE_LIMIT = 9, /* Also running out of memory. */
  SYMSHAPE_MISUSE = 10,
  SYMSHAPE_CANCELLED = 11,
  SYMSHAPE_MISMATCH = 12,
  SYMSHAPE_GRAPH_BREAK = 13,
  SYMSHAPE_INTERNAL = 14
} symshape_status;

const char* symshape_version(void);
/* The message of this thread's last failure. It is valid until the next one. */
const char* symshape_last_error(void);
/* Sets that message and returns `status`, for a callback that fails. */
symshape_status symshape_fail(symshape_status status, const char* message);
void symshape_text_free(char* text);

/* ---- Environments ---- */

/* A `ShapeEnv` and a `Context` on it. */
typedef struct symshape_env symshape_env;

enum { SYMSHAPE_ENV_KEEP_ZERO_ONE = 1, SYMSHAPE_ENV_NO_SMT = 2, SYMSHAPE_ENV_VALIDATE = 4 };

symshape_status symshape_env_new(unsigned flags, symshape_env** env);
/* Reads and writes the stored form. */
symshape_status symshape_env_load(const char* path, symshape_env** env);
symshape_status symshape_env_save(symshape_env* env, const char* path);
/* This alone may be called from another thread. */
symshape_status symshape_env_cancel(symshape_env* env);
void symshape_env_free(symshape_env* env);

/* ---- Values and expressions ---- */

/* A number, which may be symbolic, a tensor, a list, or any other argument of an operator. */
typedef struct symshape_value symshape_value;

typedef enum symshape_kind {
  SYMSHAPE_NONE = 0,
  SYMSHAPE_BOOL = 1,
  SYMSHAPE_INT = 2,
  SYMSHAPE_FLOAT = 3,
  SYMSHAPE_COMPLEX = 4,
  SYMSHAPE_STRING = 5,
  SYMSHAPE_TENSOR = 6,
  SYMSHAPE_DTYPE = 7,
  SYMSHAPE_DEVICE = 8,
  SYMSHAPE_MEMORY_FORMAT = 9,
  SYMSHAPE_LAYOUT = 10,
  SYMSHAPE_LIST = 11
} symshape_kind;

/* Each pointer but the first and last may be null. A null name is picked, a null bound is infinite,
 * and a symbol without a hint is unbacked. A source reads as `x.size(0)`. */
symshape_status symshape_symbol(symshape_env* env, const char* name, const int64_t* min,
                                const int64_t* max, const int64_t* hint, const char* source,
                                symshape_value** value);
symshape_status symshape_float_symbol(symshape_env* env, const char* name, const double* min,
                                      const double* max, const double* hint, const char* source,
                                      symshape_value** value);
/* Python's syntax, over the environment's symbols. */
symshape_status symshape_parse(symshape_env* env, const char* text, symshape_value** value);

symshape_status symshape_none(symshape_env* env, symshape_value** value);
symshape_status symshape_bool(symshape_env* env, bool content, symshape_value** value);
symshape_status symshape_int(symshape_env* env, int64_t content, symshape_value** value);
symshape_status symshape_float(symshape_env* env, double content, symshape_value** value);
symshape_status symshape_complex(symshape_env* env, double real, double imag,
                                 symshape_value** value);
/* A string, or a dtype, device, memory format or layout by PyTorch's name: `float32`, `cuda:0`. */
symshape_status symshape_named(symshape_env* env, symshape_kind kind, const char* name,
                               symshape_value** value);
/* Lists nest at most 32 deep. */
symshape_status symshape_list(symshape_env* env, symshape_value* const* items, size_t count,
                              symshape_value** value);
void symshape_value_free(symshape_value* value);

/* Python's arithmetic, by the name that its modules `operator`, `math` or `builtins` give it:
 * `add`, `floordiv`, `le`, `not_`, `min`, `floor`. There are also `and`, `or` and `select`. */
symshape_status symshape_compute(symshape_env* env, const char* operation,
                                 symshape_value* const* operands, size_t count,
                                 symshape_value** value);

symshape_status symshape_value_kind(const symshape_value* value, symshape_kind* kind);
symshape_status symshape_value_text(const symshape_value* value, char** text);
symshape_status symshape_list_size(const symshape_value* list, size_t* count);
symshape_status symshape_list_item(const symshape_value* list, size_t index, symshape_value** item);
/* An integer's or a condition's value where the named symbols have these numbers. */
symshape_status symshape_evaluate(const symshape_value* value, const char* const* names,
                                  const int64_t* numbers, size_t count, int64_t* result);

/* ---- Guards ---- */

typedef enum symshape_truth {
  SYMSHAPE_NO = 0,
  SYMSHAPE_YES = 1,
  SYMSHAPE_NOT_KNOWN = 2
} symshape_truth;

symshape_status symshape_guard(symshape_env* env, const symshape_value* condition, bool* answer);
symshape_status symshape_guard_int(symshape_env* env, const symshape_value* number,
                                   int64_t* answer);
symshape_status symshape_guard_float(symshape_env* env, const symshape_value* number,
                                     double* answer);
symshape_status symshape_guard_or(symshape_env* env, const symshape_value* condition, bool fallback,
                                  bool* answer);
symshape_status symshape_known(symshape_env* env, const symshape_value* condition,
                               symshape_truth* truth);
symshape_status symshape_check(symshape_env* env, const symshape_value* condition);

/* A minimised list. Its texts are valid until it is freed. */
typedef struct symshape_guards symshape_guards;

symshape_status symshape_env_guards(symshape_env* env, symshape_guards** guards);
symshape_status symshape_env_asserts(symshape_env* env, symshape_guards** guards);
/* The shortest form of a list of conditions, within the declared bounds. Records nothing. */
symshape_status symshape_minimize(symshape_env* env, symshape_value* const* conditions,
                                  size_t count, symshape_guards** guards);
symshape_status symshape_guards_size(const symshape_guards* guards, size_t* count);
symshape_status symshape_guards_item(const symshape_guards* guards, size_t index, const char** text,
                                     const char** origin);
void symshape_guards_free(symshape_guards* guards);

/* ---- Proving ---- */

typedef struct symshape_proof symshape_proof;

typedef enum symshape_verdict {
  SYMSHAPE_ALWAYS = 0,
  SYMSHAPE_NEVER = 1,
  SYMSHAPE_CONTINGENT = 2,
  SYMSHAPE_UNDECIDED = 3
} symshape_verdict;

symshape_status symshape_prove(symshape_env* env, const symshape_value* query,
                               symshape_value* const* assumptions, size_t count,
                               symshape_proof** proof);
symshape_status symshape_proof_verdict(const symshape_proof* proof, symshape_verdict* verdict);
/* A symbol's value in the case where a contingent query is `outcome`. */
symshape_status symshape_proof_witness(const symshape_proof* proof, bool outcome,
                                       const char* symbol, symshape_value** value);
void symshape_proof_free(symshape_proof* proof);

/* ---- Tensors and operators ---- */

/* Null strides are contiguous ones, a null offset is 0, and a null device is the CPU. */
symshape_status symshape_tensor(symshape_env* env, size_t rank, symshape_value* const* sizes,
                                symshape_value* const* strides, const symshape_value* offset,
                                const char* dtype, const char* device, symshape_value** tensor);
symshape_status symshape_tensor_rank(const symshape_value* tensor, size_t* rank);
symshape_status symshape_tensor_size(const symshape_value* tensor, int64_t dim,
                                     symshape_value** size);
symshape_status symshape_tensor_stride(const symshape_value* tensor, int64_t dim,
                                       symshape_value** stride);
symshape_status symshape_tensor_offset(const symshape_value* tensor, symshape_value** offset);
symshape_status symshape_tensor_dtype(const symshape_value* tensor, symshape_value** dtype);
symshape_status symshape_tensor_device(const symshape_value* tensor, symshape_value** device);
symshape_status symshape_tensor_requires_grad(const symshape_value* tensor, bool* answer);
symshape_status symshape_tensor_set_requires_grad(symshape_value* tensor, bool requires_grad);
symshape_status symshape_tensors_share_storage(const symshape_value* a, const symshape_value* b,
                                               bool* answer);

/* Calls an overload such as `aten.add.Tensor`. `names` is null, or holds null for each positional
 * argument and then the keywords. Several results come as a list. */
symshape_status symshape_call(symshape_env* env, const char* name, symshape_value* const* arguments,
                              const char* const* names, size_t count, symshape_value** result);

/* Gets a list, and on success gives up a value to the library. */
typedef symshape_status (*symshape_callback)(symshape_env* env, const symshape_value* inputs,
                                             symshape_value** output, void* data);

/* Defines `space.NAME` by a schema in PyTorch's syntax. `rule` gets one input for each parameter.
 * `data` must live as long as the environment is used. */
symshape_status symshape_define(symshape_env* env, const char* space, const char* schema,
                                symshape_callback rule, void* data);

/* ---- Transforms ---- */

/* A function from a list to a list. A callback's output that is no list counts as a list of one. */
typedef struct symshape_function symshape_function;

/* In `in_dims` and `out_dims`, a value that the examples share. */
#define SYMSHAPE_NOT_MAPPED INT64_MIN

symshape_status symshape_function_new(symshape_env* env, symshape_callback body, void* data,
                                      symshape_function** function);
symshape_status symshape_function_call(const symshape_function* function,
                                       const symshape_value* inputs, symshape_value** outputs);
void symshape_function_free(symshape_function* function);

/* No dims means 0 for all. `randomness` is null, `error`, `different` or `same`. */
symshape_status symshape_vmap(const symshape_function* function, const int64_t* in_dims,
                              size_t in_count, const int64_t* out_dims, size_t out_count,
                              const char* randomness, symshape_function** transformed);
/* `remove` is null, `mutations` or `mutations_and_views`. */
symshape_status symshape_functionalize(const symshape_function* function, const char* remove,
                                       symshape_function** transformed);
/* `kind` is `grad`, `jacrev`, `jacfwd` or `hessian`. No argnums means the first input. */
symshape_status symshape_differentiate(const symshape_function* function, const char* kind,
                                       const size_t* argnums, size_t count, size_t auxiliary,
                                       symshape_function** transformed);
symshape_status symshape_vjp(const symshape_function* function, const symshape_value* inputs,
                             const size_t* argnums, size_t count, size_t auxiliary,
                             symshape_value** outputs, symshape_function** pullback);
symshape_status symshape_jvp(const symshape_function* function, const symshape_value* inputs,
                             const symshape_value* tangents, const size_t* argnums, size_t count,
                             size_t auxiliary, symshape_value** outputs,
                             symshape_value** output_tangents);

/* ---- Guard programs ---- */

/* These need no environment once they are made, and are safe on many threads. */
typedef struct symshape_program symshape_program;
typedef struct symshape_cache symshape_cache;

/* Which source each place of `symshape_inputs` holds. */
typedef struct symshape_signature {
  const char* const* tensors;
  const int32_t* ranks;
  const uint32_t* tags; /* Null for all 0. */
  size_t tensor_count;
  const char* const* ints;
  size_t int_count;
  const char* const* floats;
  size_t float_count;
} symshape_signature;

typedef struct symshape_tensor_record {
  const int64_t* sizes;
  const int64_t* strides;
  int64_t storage_offset;
  int32_t rank;
  uint32_t tag; /* The host's own number for dtype, device and the like. */
} symshape_tensor_record;

typedef struct symshape_inputs {
  const symshape_tensor_record* tensors;
  size_t tensor_count;
  const int64_t* ints;
  size_t int_count;
  const double* floats;
  size_t float_count;
} symshape_inputs;

/* States that the number read from `source`, such as `x.stride(0)`, equals `value`. */
symshape_status symshape_bind(symshape_env* env, const char* source, const symshape_value* value);
/* A null signature takes the symbols as scalars, in order of creation. `outputs` are integers that
 * `symshape_program_run` computes. */
symshape_status symshape_compile_guards(symshape_env* env, const symshape_signature* signature,
                                        symshape_value* const* outputs, size_t count,
                                        symshape_program** program);
symshape_status symshape_compile_asserts(symshape_env* env, const symshape_signature* signature,
                                         symshape_program** program);
/* `count` is 0, or the number of the program's outputs. */
symshape_status symshape_program_run(const symshape_program* program, const symshape_inputs* inputs,
                                     int64_t* outputs, size_t count, bool* accepted);
/* The first guard that fails, its origin and its values; null if none does. */
symshape_status symshape_program_explain(const symshape_program* program,
                                         const symshape_inputs* inputs, char** text);
void symshape_program_free(symshape_program* program);

symshape_status symshape_cache_new(size_t limit, symshape_cache** cache);
/* Variants are numbered from 0. A full cache gives SYMSHAPE_LIMIT. */
symshape_status symshape_cache_add(symshape_cache* cache, const symshape_program* program,
                                   size_t* index);
/* The oldest variant that accepts the inputs, or -1. */
symshape_status symshape_cache_find(const symshape_cache* cache, const symshape_inputs* inputs,
                                    int64_t* index);
void symshape_cache_free(symshape_cache* cache);

/* ---- Exported graphs ---- */

typedef struct symshape_inference symshape_inference;

/* Reads a `.pt2` archive or a `model.json`, and runs it in `env`, with the operators defined
 * there. The graph's guards are then those of `env`. */
symshape_status symshape_infer(symshape_env* env, const char* path, symshape_inference** inference);
symshape_status symshape_inference_inputs(const symshape_inference* inference,
                                          symshape_value** list);
symshape_status symshape_inference_outputs(const symshape_inference* inference,
                                           symshape_value** list);
/* A result of a node, by its name in the file. */
symshape_status symshape_inference_value(const symshape_inference* inference, const char* name,
                                         symshape_value** value);
symshape_status symshape_inference_exporter_guards(const symshape_inference* inference,
                                                   symshape_guards** guards);
void symshape_inference_free(symshape_inference* inference);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
