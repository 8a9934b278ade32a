// Python's arithmetic, with integers as BigInt and floats as Number.

/** It depends on data, or on what this page cannot compute. */
const UNKNOWN = Symbol("unknown");
/** Python raises, as for a division by zero. */
const NO_VALUE = Symbol("no value");
const MOST_BITS = 14000n;

const isInteger = (x) => typeof x === "bigint";
const isMissing = (x) => typeof x === "symbol";
const bitLength = (n) => (n < 0n ? -n : n).toString(2).length;
const finite = (x) => (Number.isFinite(x) ? x : NO_VALUE);

function modulo(a, b) {
  if (b == 0) return NO_VALUE;
  const rest = a % b;
  return rest != 0 && rest < 0 !== b < 0 ? rest + b : rest;
}

function floorDivide(a, b) {
  if (b == 0) return NO_VALUE;
  const whole = (a - modulo(a, b)) / b;
  return isInteger(a) ? whole : Math.round(whole);
}

function trueDivide(a, b) {
  if (b == 0) return NO_VALUE;
  if (!isInteger(a)) return a / b;
  // A quotient of over 64 bits, whose last says if it is inexact, rounds as the exact one does.
  const shift = Math.max(0, 66 + bitLength(b) - bitLength(a));
  const scaled = a << BigInt(shift);
  const inexact = scaled % b === 0n ? 0n : a < 0n !== b < 0n ? -1n : 1n;
  return finite(Number(2n * (scaled / b) + inexact) / 2 ** (shift + 1));
}

function power(base, exponent) {
  if (!isInteger(base)) return finite(base ** exponent);
  if (exponent < 0n) return NO_VALUE;
  return BigInt(bitLength(base) - 1) * exponent > MOST_BITS ? UNKNOWN : base ** exponent;
}

function roundToEven(x) {
  const nearest = Math.round(x);
  return nearest - x === 0.5 && nearest % 2 !== 0 ? nearest - 1 : nearest;
}

const toInteger = (rounding) => (x) => (Number.isFinite(x) ? BigInt(rounding(x)) : NO_VALUE);

/** By `SymKind`. One of two operands is applied from the left to any further ones. */
const OPERATIONS = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  neg: (a) => -a,
  abs: (a) => (a < 0 ? -a : a),
  floordiv: floorDivide,
  mod: modulo,
  truediv: trueDivide,
  pow: power,
  min: (a, b) => (b < a ? b : a),
  max: (a, b) => (b > a ? b : a),
  bit_and: (a, b) => a & b,
  bit_or: (a, b) => a | b,
  bit_xor: (a, b) => a ^ b,
  shift_right: (a, b) => (b < 0n ? NO_VALUE : a >> b),
  to_float: (a) => finite(Number(a)),
  floor: toInteger(Math.floor),
  ceil: toInteger(Math.ceil),
  trunc: toInteger(Math.trunc),
  round: toInteger(roundToEven),
  copysign: (a, b) => (b < 0 || Object.is(b, -0) ? -Math.abs(a) : Math.abs(a)),
  eq: (a, b) => a == b,
  ne: (a, b) => a != b,
  lt: (a, b) => a < b,
  le: (a, b) => a <= b,
  logical_not: (a) => !a,
};
for (const name of "sqrt cos cosh sin sinh tan tanh asin acos atan asinh exp log log2".split(" ")) {
  OPERATIONS[name] = (a) => finite(Math[name](a));
}

/** Gives a function for the value of each of `parts`, where the symbols have `values`. */
function evaluator(parts, values) {
  const known = new Map();
  const valueOf = (place) => {
    if (!known.has(place)) known.set(place, compute(parts[place]));
    return known.get(place);
  };
  const connect = (operands, decider) => {
    let result = !decider;
    for (const operand of operands) {
      const value = valueOf(operand);
      if (value === decider) return value;
      if (value === NO_VALUE) return result === UNKNOWN ? result : value;
      if (value === UNKNOWN) result = value;
    }
    return result;
  };
  const compute = ([kind, ...operands]) => {
    switch (kind) {
      case "integer":
        return BigInt(operands[0]);
      case "float":
        return Number(operands[0]);
      case "boolean":
        return operands[0] === "True";
      case "symbol":
        return values.get(operands[0]) ?? UNKNOWN;
      case "logical_and":
      case "logical_or":
        return connect(operands, kind === "logical_or");
      case "select": {
        const condition = valueOf(operands[0]);
        return isMissing(condition) ? condition : valueOf(operands[condition ? 1 : 2]);
      }
    }
    const given = operands.map(valueOf);
    const operation = OPERATIONS[kind];
    if (!operation || given.some(isMissing)) return given.includes(NO_VALUE) ? NO_VALUE : UNKNOWN;
    return given.length === 1 ? operation(given[0]) : given.reduce((a, b) => operation(a, b));
  };
  return valueOf;
}

