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
/* It shares nothing with `env`, and lacks the operators that were defined there. */
symshape_status symshape_env_copy(symshape_env* env, symshape_env** copy);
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
/* The same for a number that the inputs supply. It needs no hint, and a check on it is a guard. */
symshape_status symshape_input(symshape_env* env, const char* name, const int64_t* min,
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
/* Another handle to the same value. */
symshape_status symshape_value_copy(const symshape_value* value, symshape_value** copy);
/* A number or condition of another environment, such as the one that `env` is a copy of. */
symshape_status symshape_carry(symshape_env* env, const symshape_value* foreign,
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

/* ---- Building and walking expressions ---- */

/* These take numbers and conditions. None consults facts, and only parsing records anything. */

/* `SymKind` in sym_kind.hpp gives the operands of each. */
typedef enum symshape_op {
  SYMSHAPE_OP_CONSTANT = 0,
  SYMSHAPE_OP_SYMBOL = 1,
  SYMSHAPE_OP_ADD = 2,
  SYMSHAPE_OP_SUB = 3,
  SYMSHAPE_OP_MUL = 4,
  SYMSHAPE_OP_NEG = 5,
  SYMSHAPE_OP_ABS = 6,
  SYMSHAPE_OP_FLOORDIV = 7,
  SYMSHAPE_OP_MOD = 8,
  SYMSHAPE_OP_TRUEDIV = 9,
  SYMSHAPE_OP_POW = 10,
  SYMSHAPE_OP_MIN = 11,
  SYMSHAPE_OP_MAX = 12,
  SYMSHAPE_OP_BIT_AND = 13,
  SYMSHAPE_OP_BIT_OR = 14,
  SYMSHAPE_OP_BIT_XOR = 15,
  SYMSHAPE_OP_SELECT = 16,
  SYMSHAPE_OP_TO_FLOAT = 17,
  SYMSHAPE_OP_SQRT = 18,
  SYMSHAPE_OP_FLOOR = 19,
  SYMSHAPE_OP_CEIL = 20,
  SYMSHAPE_OP_TRUNC = 21,
  SYMSHAPE_OP_ROUND = 22,
  SYMSHAPE_OP_EQ = 23,
  SYMSHAPE_OP_NE = 24,
  SYMSHAPE_OP_LT = 25,
  SYMSHAPE_OP_LE = 26,
  SYMSHAPE_OP_LOGICAL_NOT = 27,
  SYMSHAPE_OP_LOGICAL_AND = 28,
  SYMSHAPE_OP_LOGICAL_OR = 29,
  SYMSHAPE_OP_SHIFT_RIGHT = 30,
  SYMSHAPE_OP_COPYSIGN = 31,
  SYMSHAPE_OP_ROUND_DIGITS = 32,
  SYMSHAPE_OP_COS = 33,
  SYMSHAPE_OP_COSH = 34,
  SYMSHAPE_OP_SIN = 35,
  SYMSHAPE_OP_SINH = 36,
  SYMSHAPE_OP_TAN = 37,
  SYMSHAPE_OP_TANH = 38,
  SYMSHAPE_OP_ASIN = 39,
  SYMSHAPE_OP_ACOS = 40,
  SYMSHAPE_OP_ATAN = 41,
  SYMSHAPE_OP_ASINH = 42,
  SYMSHAPE_OP_EXP = 43,
  SYMSHAPE_OP_LOG = 44,
  SYMSHAPE_OP_LOG2 = 45,
  /* These are only built: a walk shows what they are made of. */
  SYMSHAPE_OP_GT = 128,
  SYMSHAPE_OP_GE = 129,
  SYMSHAPE_OP_CEILDIV = 130,
  SYMSHAPE_OP_TRUNCDIV = 131,
  SYMSHAPE_OP_TRUNCMOD = 132,
  SYMSHAPE_OP_SHIFT_LEFT = 133
} symshape_op;

/* As in `floordiv`; null if there is no such operation. */
const char* symshape_op_name(symshape_op op);
/* Unlike `symshape_compute`, it does not check that a division has a value. */
symshape_status symshape_build(symshape_env* env, symshape_op op, symshape_value* const* operands,
                               size_t count, symshape_value** value);
symshape_status symshape_value_op(const symshape_value* value, symshape_op* op);
symshape_status symshape_value_operands(const symshape_value* value, symshape_value** list);
/* In order of creation. */
symshape_status symshape_value_symbols(const symshape_value* value, symshape_value** list);
/* Each writes `content` only for a constant that fits it. A condition is 0 or 1. */
symshape_status symshape_value_int(const symshape_value* value, bool* is_constant,
                                   int64_t* content);
symshape_status symshape_value_float(const symshape_value* value, bool* is_constant,
                                     double* content);
symshape_status symshape_values_identical(const symshape_value* a, const symshape_value* b,
                                          bool* answer);
symshape_status symshape_value_hash(const symshape_value* value, size_t* hash);
/* Puts each replacement in for its symbol, all at once. */
symshape_status symshape_substitute(const symshape_value* value, symshape_value* const* symbols,
                                    symshape_value* const* replacements, size_t count,
                                    symshape_value** result);
/* As in `t0 = n - n // 2; t0 - t0 // 2`. A value of at most `longest` characters is left whole. */
symshape_status symshape_text_with_parts(symshape_env* env, symshape_value* const* values,
                                         size_t count, size_t longest, char** text);
symshape_status symshape_parse_all(symshape_env* env, const char* text, symshape_value** list);

/* The distinct parts of some expressions, each after its operands. */
typedef struct symshape_walk symshape_walk;

symshape_status symshape_walk_new(symshape_env* env, symshape_value* const* roots, size_t count,
                                  symshape_walk** walk);
symshape_status symshape_walk_size(const symshape_walk* walk, size_t* count);
/* `operands` are the places of earlier parts, and are valid until the walk is freed. */
symshape_status symshape_walk_part(const symshape_walk* walk, size_t place, symshape_op* op,
                                   const size_t** operands, size_t* count);
symshape_status symshape_walk_value(const symshape_walk* walk, size_t place,
                                    symshape_value** value);
symshape_status symshape_walk_root(const symshape_walk* walk, size_t root, size_t* place);
void symshape_walk_free(symshape_walk* walk);

/* ---- Scopes ---- */

typedef struct symshape_scope symshape_scope;

/* `condition` is a fact until the scope ends. If the facts rule it out, the call still succeeds,
 * and the scope is dead, as is each assumed in it; no guard or check outlasts a dead scope. */
symshape_status symshape_assume(symshape_env* env, const symshape_value* condition,
                                symshape_scope** scope);
/* Its end undoes the symbols, facts and guards that were added in it, unless it is committed. */
symshape_status symshape_trial(symshape_env* env, symshape_scope** scope);
symshape_status symshape_suppress_guards(symshape_env* env, symshape_scope** scope);
symshape_status symshape_scope_is_dead(const symshape_scope* scope, bool* answer);
symshape_status symshape_scope_commit(symshape_scope* trial);
/* Ends the scope and those inside it, and frees this handle. A callback's scopes end when it
 * returns, and it cannot end one that was open when it was called. */
symshape_status symshape_scope_end(symshape_scope* scope);

/* ---- Guards ---- */

typedef enum symshape_truth {
  SYMSHAPE_NO = 0,
  SYMSHAPE_YES = 1,
  SYMSHAPE_NOT_KNOWN = 2
} symshape_truth;

typedef enum symshape_effort {
  SYMSHAPE_EFFORT_RANGES = 0,
  SYMSHAPE_EFFORT_BUILT_IN = 1,
  SYMSHAPE_EFFORT_FULL = 2
} symshape_effort;

/* Inclusive. An end that is infinite, or past 64 bits, is missing. */
typedef struct symshape_interval {
  int64_t min;
  int64_t max;
  bool has_min;
  bool has_max;
} symshape_interval;

symshape_status symshape_guard(symshape_env* env, const symshape_value* condition, bool* answer);
symshape_status symshape_guard_int(symshape_env* env, const symshape_value* number,
                                   int64_t* answer);
symshape_status symshape_guard_float(symshape_env* env, const symshape_value* number,
                                     double* answer);
symshape_status symshape_guard_or(symshape_env* env, const symshape_value* condition, bool fallback,
                                  bool* answer);
symshape_status symshape_known(symshape_env* env, const symshape_value* condition,
                               symshape_truth* truth);
symshape_status symshape_known_with(symshape_env* env, const symshape_value* condition,
                                    symshape_effort effort, symshape_truth* truth);
symshape_status symshape_check(symshape_env* env, const symshape_value* condition);
symshape_status symshape_promise(symshape_env* env, const symshape_value* condition);
symshape_status symshape_bounds(symshape_env* env, const symshape_value* integer,
                                symshape_interval* bounds);
symshape_status symshape_simplify(symshape_env* env, const symshape_value* value,
                                  symshape_value** result);

/* A minimised list. Its texts are valid until it is freed. */
typedef struct symshape_guards symshape_guards;

symshape_status symshape_env_guards(symshape_env* env, symshape_guards** guards);
symshape_status symshape_env_size_guards(symshape_env* env, symshape_guards** guards);
symshape_status symshape_env_asserts(symshape_env* env, symshape_guards** guards);
/* The shortest form of a list of conditions, within the declared bounds. Records nothing. */
symshape_status symshape_minimize(symshape_env* env, symshape_value* const* conditions,
                                  size_t count, symshape_guards** guards);
symshape_status symshape_guards_size(const symshape_guards* guards, size_t* count);
symshape_status symshape_guards_item(const symshape_guards* guards, size_t index, const char** text,
                                     const char** origin);
symshape_status symshape_guards_condition(const symshape_guards* guards, size_t index,
                                          symshape_value** condition);
symshape_status symshape_guards_layout_only(const symshape_guards* guards, size_t index,
                                            bool* answer);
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

/* ---- Loops and indices ---- */

/* A `LoopNest`. Nothing here records a guard. Where there is no answer, a value is null. */
typedef struct symshape_nest symshape_nest;

symshape_status symshape_nest_new(symshape_env* env, symshape_nest** nest);
symshape_status symshape_nest_copy(const symshape_nest* nest, symshape_nest** copy);
/* Adds an innermost loop, `begin <= variable < end`. A null end is infinite. */
symshape_status symshape_nest_loop(symshape_nest* nest, const char* name,
                                   const symshape_value* begin, const symshape_value* end,
                                   symshape_value** variable);
symshape_status symshape_nest_assume(symshape_nest* nest, const symshape_value* condition);
symshape_status symshape_nest_parse(const symshape_nest* nest, const char* text,
                                    symshape_value** index);
symshape_status symshape_nest_known(const symshape_nest* nest, const symshape_value* condition,
                                    symshape_truth* truth);
symshape_status symshape_nest_simplify(const symshape_nest* nest, const symshape_value* index,
                                       symshape_value** result);
/* As the variables `over` run, or all of them if it is null. */
symshape_status symshape_nest_bounds(const symshape_nest* nest, const symshape_value* index,
                                     symshape_value* const* over, size_t count,
                                     symshape_value** min, symshape_value** max);
symshape_status symshape_nest_stride(const symshape_nest* nest, const symshape_value* index,
                                     const symshape_value* variable, symshape_value** stride);
symshape_status symshape_nest_fits(const symshape_nest* nest, const symshape_value* index, int bits,
                                   symshape_value** condition);
void symshape_nest_free(symshape_nest* nest);

/* ---- Tensors and operators ---- */

/* Null strides are contiguous ones, a null offset is 0, and a null device is the CPU. */
symshape_status symshape_tensor(symshape_env* env, size_t rank, symshape_value* const* sizes,
                                symshape_value* const* strides, const symshape_value* offset,
                                const char* dtype, const char* device, symshape_value** tensor);
symshape_status symshape_tensor_rank(const symshape_value* tensor, size_t* rank);
symshape_status symshape_tensor_size(const symshape_value* tensor, int64_t dim,
                                     symshape_value** size);
/* These two fail as unsupported where a back end chooses the layout at run time. */
symshape_status symshape_tensor_stride(const symshape_value* tensor, int64_t dim,
                                       symshape_value** stride);
symshape_status symshape_tensor_offset(const symshape_value* tensor, symshape_value** offset);
symshape_status symshape_tensor_strides_promised(const symshape_value* tensor, bool* answer);
/* Whether the call that made it needs certain strides of an operand that has none promised. */
symshape_status symshape_tensor_may_fail(const symshape_value* tensor, bool* answer);
/* "x86", "x86-native" or "arm". With "any", the default, what differs is not promised. */
symshape_status symshape_env_set_cpu_backend(symshape_env* env, const char* backend);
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
