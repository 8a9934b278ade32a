#include "guards/emit/c_support.hpp"

namespace symshape::detail {

std::string_view c_preamble() {
  return R"(
#ifndef SYMSHAPE_TENSOR
#define SYMSHAPE_TENSOR
#include <stdint.h>

typedef struct {
  const int64_t* sizes;
  const int64_t* strides;
  int64_t storage_offset;
  int32_t rank;
  uint32_t tag;
} symshape_tensor;
#endif
)";
}

std::string_view c_exact_support() {
  return R"(
#ifndef SYMSHAPE_EXACT
#define SYMSHAPE_EXACT
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
  SS_LOAD_SIZE, SS_LOAD_STRIDE, SS_LOAD_OFFSET, SS_LOAD_INT, SS_LOAD_FLOAT, SS_CONSTANT,
  SS_MUL_ADD, SS_MUL, SS_FLOORDIV, SS_MOD, SS_MIN, SS_MAX, SS_POW, SS_BIT_AND, SS_BIT_OR,
  SS_BIT_XOR, SS_AT_LEAST, SS_EQUALS, SS_DIFFERS, SS_TO_REAL, SS_TRUEDIV, SS_ORDER, SS_FLOOR,
  SS_CEIL, SS_TRUNC, SS_ROUND, SS_REAL_NEG, SS_REAL_ABS, SS_REAL_SQRT, SS_REAL_ADD, SS_REAL_SUB,
  SS_REAL_MUL, SS_REAL_DIV, SS_REAL_FLOORDIV, SS_REAL_MOD, SS_REAL_POW, SS_REAL_MIN, SS_REAL_MAX,
  SS_REAL_LT, SS_REAL_LE, SS_REAL_EQ, SS_AND, SS_OR, SS_SELECT, SS_REQUIRE
};

// Instruction i writes register i from registers a, b and c. A load has its place in a and b.
typedef struct {
  int op;
  uint32_t a, b, c;
  const char* digits;
} symshape_instruction;

static inline double symshape_real(int64_t bits) {
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

// The volatile keeps a compiler from fusing two operations, which would round once for twice.
static inline int64_t symshape_bits(double value) {
  volatile double rounded = value;
  int64_t bits;
  value = rounded;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static inline double symshape_rounded(int op, double x) {
  if (op == SS_ROUND) return x - remainder(x, 1.0);
  return op == SS_FLOOR ? floor(x) : op == SS_CEIL ? ceil(x) : trunc(x);
}

// Python's operation on 64 bits. Returns 0 if the result needs more, or does not exist.
static inline int symshape_step(int op, int64_t a, int64_t b, int64_t* result) {
  const double x = symshape_real(a), y = symshape_real(b);
  const int64_t exact = INT64_C(1) << 53;
  double z;
  switch (op) {
    case SS_FLOORDIV:
    case SS_MOD: {
      if (b == 0 || (a == INT64_MIN && b == -1)) return 0;
      const int borrows = a % b != 0 && (a % b < 0) != (b < 0);
      *result = op == SS_MOD ? a % b + (borrows ? b : 0) : a / b - borrows;
      return 1;
    }
    case SS_POW:
      if (b < 0) return 0;
      for (*result = 1; b > 0; b >>= 1) {
        if ((b & 1) && __builtin_mul_overflow(*result, a, result)) return 0;
        if (b > 1 && __builtin_mul_overflow(a, a, &a)) return 0;
      }
      return 1;
    case SS_ORDER:
      if (a < -exact || a > exact) return 0;
      *result = (double)a < y ? -1 : (double)a > y ? 1 : (double)a == y ? 0 : 2;
      return 1;
    case SS_FLOOR:
    case SS_CEIL:
    case SS_TRUNC:
    case SS_ROUND:
      z = symshape_rounded(op, x);
      if (!(fabs(z) < 0x1p63)) return 0;
      *result = (int64_t)z;
      return 1;
    case SS_REAL_LT: *result = x < y; return 1;
    case SS_REAL_LE: *result = x <= y; return 1;
    case SS_REAL_EQ: *result = x == y; return 1;
    case SS_TO_REAL: z = (double)a; break;
    case SS_TRUEDIV:
      if (b == 0 || a < -exact || a > exact || b < -exact || b > exact) return 0;
      z = (double)a / (double)b;
      break;
    case SS_REAL_NEG: z = -x; break;
    case SS_REAL_ABS: z = fabs(x); break;
    case SS_REAL_ADD: z = x + y; break;
    case SS_REAL_SUB: z = x - y; break;
    case SS_REAL_MUL: z = x * y; break;
    case SS_REAL_MIN: z = y < x ? y : x; break;
    case SS_REAL_MAX: z = y > x ? y : x; break;
    case SS_REAL_SQRT:
      if (x < 0) return 0;
      z = sqrt(x);
      break;
    case SS_REAL_POW:
      z = pow(x, y);
      if (!isfinite(z) && isfinite(x) && isfinite(y)) return 0;
      break;
    default: {
      if (y == 0) return 0;
      const double rest = op == SS_REAL_DIV ? 0 : fmod(x, y);
      const int borrows = rest != 0 && (rest < 0) != (y < 0);
      if (op == SS_REAL_DIV) {
        z = x / y;
      } else if (op == SS_REAL_MOD) {
        z = rest == 0 ? copysign(0.0, y) : borrows ? rest + y : rest;
      } else {
        z = (x - rest) / y - borrows;
        z = z == 0 ? copysign(0.0, x / y) : floor(z) + (z - floor(z) > 0.5);
      }
    }
  }
  *result = symshape_bits(z);
  return 1;
}

// Wide integers are n words in two's complement, the lowest first. The emitter picks an n that no
// result can overflow. A result is never also an operand, unless a function says so.
typedef uint32_t symshape_word;

static inline void symshape_set(symshape_word* r, int64_t value, int n) {
  for (int i = 0; i < n; ++i) {
    r[i] = i < 2 ? (symshape_word)((uint64_t)value >> 32 * i) : value < 0 ? UINT32_MAX : 0;
  }
}

static inline int64_t symshape_low(const symshape_word* a) {
  return (int64_t)((uint64_t)a[1] << 32 | a[0]);
}

static inline int symshape_sign(const symshape_word* a, int n) {
  if (a[n - 1] >> 31) return -1;
  while (n > 0 && a[n - 1] == 0) --n;
  return n > 0;
}

static inline int symshape_compare(const symshape_word* a, const symshape_word* b, int n) {
  if (a[n - 1] >> 31 != b[n - 1] >> 31) return a[n - 1] >> 31 ? -1 : 1;
  while (n > 1 && a[n - 1] == b[n - 1]) --n;
  return (a[n - 1] > b[n - 1]) - (a[n - 1] < b[n - 1]);
}

// r += a, or r -= a. They may be the same.
static inline void symshape_add(symshape_word* r, const symshape_word* a, int subtract, int n) {
  uint64_t carry = (uint64_t)subtract;
  for (int i = 0; i < n; ++i) {
    carry += (uint64_t)r[i] + (subtract ? ~a[i] : a[i]);
    r[i] = (symshape_word)carry;
    carry >>= 32;
  }
}

// r = r * factor + addend.
static inline void symshape_scale(symshape_word* r, uint32_t factor, uint64_t addend, int n) {
  for (int i = 0; i < n; ++i) {
    addend += (uint64_t)r[i] * factor;
    r[i] = (symshape_word)addend;
    addend >>= 32;
  }
}

static inline void symshape_negate(symshape_word* r, int n) {
  for (int i = 0; i < n; ++i) r[i] = ~r[i];
  symshape_scale(r, 1, 1, n);
}

// r = abs(a). Returns its length in bits.
static inline int symshape_magnitude(symshape_word* r, const symshape_word* a, int n) {
  int bits = 32 * n;
  memcpy(r, a, (size_t)n * sizeof *r);
  if (symshape_sign(r, n) < 0) symshape_negate(r, n);
  while (bits > 0 && !(r[(bits - 1) / 32] >> (bits - 1) % 32 & 1)) --bits;
  return bits;
}

static inline void symshape_multiply(symshape_word* r, const symshape_word* a,
                                     const symshape_word* b, int n) {
  symshape_set(r, 0, n);
  for (int i = 0; i < n; ++i) {
    uint64_t carry = 0;
    for (int j = 0; a[i] != 0 && i + j < n; ++j) {
      carry += (uint64_t)a[i] * b[j] + r[i + j];
      r[i + j] = (symshape_word)carry;
      carry >>= 32;
    }
  }
}

// Divides a, of this many bits, by b. Neither is negative.
static inline void symshape_divide(symshape_word* quotient, symshape_word* rest,
                                   const symshape_word* a, int bits, const symshape_word* b, int n) {
  symshape_set(quotient, 0, n);
  symshape_set(rest, 0, n);
  while (bits-- > 0) {
    symshape_scale(rest, 2, a[bits / 32] >> bits % 32 & 1, n);
    if (symshape_compare(rest, b, n) < 0) continue;
    symshape_add(rest, b, 1, n);
    quotient[bits / 32] |= (symshape_word)1 << bits % 32;
  }
}

// a / b, rounded once. t has room for four integers.
static inline double symshape_ratio(const symshape_word* a, const symshape_word* b,
                                    symshape_word* t, int n) {
  symshape_word *x = t, *y = t + n, *quotient = t + 2 * n, *rest = t + 3 * n;
  const int bits = symshape_magnitude(x, a, n);
  // The quotient gets at least two bits more than the double keeps, be it normal or not.
  int shift = 55 - bits + symshape_magnitude(y, b, n);
  if (shift > 1076) shift = 1076;
  for (int i = 0; i < abs(shift); ++i) symshape_scale(shift > 0 ? x : y, 2, 0, n);
  symshape_divide(quotient, rest, x, shift > 0 ? bits + shift : bits, y, n);
  const int64_t whole = symshape_low(quotient) | symshape_sign(rest, n);
  const int drop = whole >> 55 ? 3 : 2;
  const int64_t kept = (whole + (1 << (drop - 1)) - 1 + (whole >> drop & 1)) >> drop;
  const double size = ldexp((double)kept, drop - shift);
  return (symshape_sign(a, n) < 0) != (symshape_sign(b, n) < 0) ? -size : size;
}

// x is finite and whole.
static inline void symshape_from_real(symshape_word* r, double x, int n) {
  int shift = 0;
  for (; fabs(x) >= 0x1p62; x /= 2) ++shift;
  symshape_set(r, (int64_t)x, n);
  while (shift-- > 0) symshape_scale(r, 2, 0, n);
}

// As in symshape's own evaluator, an integer of more than 14000 bits counts as no value.
static inline int symshape_fits(const symshape_word* a, symshape_word* t, int n) {
  return 32 * n <= 14000 || symshape_magnitude(t, a, n) <= 14000;
}

// Returns 0 if the result does not exist. t has room for five integers.
static inline int symshape_wide_step(int op, const symshape_word* a, const symshape_word* b,
                                     const symshape_word* c, symshape_word* r, symshape_word* t,
                                     int n) {
  const size_t size = (size_t)n * sizeof *r;
  const int order = symshape_compare(a, b, n), sign = symshape_sign(b, n);
  int64_t small = 0;
  double real;
  switch (op) {
    case SS_MUL_ADD:
      symshape_multiply(r, b, c, n);
      symshape_add(r, a, 0, n);
      return symshape_fits(r, t, n);
    case SS_MUL:
      symshape_multiply(r, a, b, n);
      return symshape_fits(r, t, n);
    case SS_FLOORDIV:
    case SS_MOD: {
      symshape_word* quotient = op == SS_MOD ? t + 2 * n : r;
      symshape_word* rest = op == SS_MOD ? r : t + 2 * n;
      if (symshape_magnitude(t + n, b, n) == 0) return 0;
      symshape_divide(quotient, rest, t, symshape_magnitude(t, a, n), t + n, n);
      if (symshape_sign(a, n) < 0) symshape_negate(rest, n);
      if (symshape_sign(a, n) == -sign) {
        symshape_scale(quotient, 1, symshape_sign(rest, n) != 0, n);
        symshape_negate(quotient, n);
        if (symshape_sign(rest, n) != 0) symshape_add(rest, b, 0, n);
      }
      return 1;
    }
    case SS_POW:
      if (sign < 0) return 0;
      symshape_set(r, 1, n);
      for (int bit = symshape_magnitude(t, b, n); bit-- > 0;) {
        symshape_multiply(t, r, r, n);
        memcpy(r, t, size);
        if (!symshape_fits(r, t + n, n)) return 0;
        if (b[bit / 32] >> bit % 32 & 1) symshape_multiply(r, t, a, n);
        if (!symshape_fits(r, t, n)) return 0;
      }
      return 1;
    case SS_MIN: memcpy(r, order < 0 ? a : b, size); return 1;
    case SS_MAX: memcpy(r, order > 0 ? a : b, size); return 1;
    case SS_BIT_AND:
    case SS_BIT_OR:
    case SS_BIT_XOR:
      for (int i = 0; i < n; ++i) {
        r[i] = op == SS_BIT_AND ? a[i] & b[i] : op == SS_BIT_OR ? a[i] | b[i] : a[i] ^ b[i];
      }
      return 1;
    case SS_AT_LEAST: small = order >= 0; break;
    case SS_EQUALS: small = order == 0; break;
    case SS_DIFFERS: small = order != 0; break;
    case SS_TO_REAL:
    case SS_TRUEDIV:
      symshape_set(t, 1, n);
      if (op == SS_TRUEDIV && sign == 0) return 0;
      real = symshape_ratio(a, op == SS_TRUEDIV ? b : t, t + n, n);
      if (!isfinite(real)) return 0;
      small = symshape_bits(real);
      break;
    case SS_ORDER:
      real = symshape_real(symshape_low(b));
      if (isfinite(real)) {
        symshape_from_real(t, trunc(real), n);
        small = symshape_compare(a, t, n);
        if (small == 0) small = (real < trunc(real)) - (real > trunc(real));
      } else {
        small = isnan(real) ? 2 : real > 0 ? -1 : 1;
      }
      break;
    case SS_FLOOR:
    case SS_CEIL:
    case SS_TRUNC:
    case SS_ROUND:
      real = symshape_real(symshape_low(a));
      if (!isfinite(real)) return 0;
      symshape_from_real(r, symshape_rounded(op, real), n);
      return 1;
    default:
      if (!symshape_step(op, symshape_low(a), symshape_low(b), &small)) return 0;
  }
  symshape_set(r, small, n);
  return 1;
}

// Whether each SS_REQUIRE of the code holds. Without memory, the answer is a safe no.
static inline int symshape_exact(const symshape_instruction* code, size_t count, int n,
                                 const symshape_tensor* tensors, const int64_t* ints,
                                 const double* floats) {
  const size_t words = (size_t)n;
  symshape_word* t = (symshape_word*)calloc((count + 5) * words + count, sizeof *t);
  int accepted = t != NULL;
  for (size_t i = 0; accepted && i < count; ++i) {
    const symshape_instruction in = code[i];
    symshape_word *registers = t + 5 * words, *defined = registers + count * words;
    symshape_word* r = registers + i * words;
    defined[i] = 1;
    if (in.op < SS_CONSTANT) {
      symshape_set(r, in.op == SS_LOAD_SIZE     ? tensors[in.a].sizes[in.b]
                      : in.op == SS_LOAD_STRIDE ? tensors[in.a].strides[in.b]
                      : in.op == SS_LOAD_OFFSET ? tensors[in.a].storage_offset
                      : in.op == SS_LOAD_INT    ? ints[in.a]
                                                : symshape_bits(floats[in.a]), n);
    } else if (in.op == SS_CONSTANT) {
      for (const char* digit = in.digits; *digit != 0; ++digit) {
        if (*digit != '-') symshape_scale(r, 10, (uint64_t)(*digit - '0'), n);
      }
      if (in.digits[0] == '-') symshape_negate(r, n);
    } else if (in.op >= SS_AND) {
      // An operand that is not needed may lack a value.
      const int holds = registers[in.a * words] != 0;
      const uint32_t from = in.op == SS_SELECT ? (holds ? in.b : in.c)
                                               : holds == (in.op == SS_AND) ? in.b : in.a;
      if (in.op == SS_REQUIRE) accepted = defined[in.a] && holds;
      defined[i] = defined[in.a] && defined[from];
      memcpy(r, registers + from * words, words * sizeof *r);
    } else {
      defined[i] = defined[in.a] && defined[in.b] &&
                   symshape_wide_step(in.op, registers + in.a * words, registers + in.b * words,
                                      registers + in.c * words, r, t, n);
    }
  }
  free(t);
  return accepted;
}
#endif
)";
}

}  // namespace symshape::detail
