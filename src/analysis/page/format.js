// Numbers and types as text, and back.

const PREFIXES = ["", "k", "M", "G", "T", "P", "E", "Z", "Y"];

function withUnit(amount, unit) {
  if (amount === null) return "–";
  let rounded = Number(Number(amount).toPrecision(3));
  let prefix = 0;
  for (; rounded >= 1000 && prefix < PREFIXES.length - 1; ++prefix) rounded /= 1000;
  return `${Number(rounded.toPrecision(3))} ${PREFIXES[prefix]}${unit}`;
}

const grouped = (integer) => integer.toLocaleString("en-US");
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Reads `24GB` or `1.5 GiB`; null for other text. */
function parseBytes(text) {
  const found = /^(\d+)(?:\.(\d+))?\s*(?:([kmgt])(i?)b?|b)?$/i.exec(text.trim());
  if (!found) return null;
  const [, whole, fraction = "", prefix, binary] = found;
  const unit = (binary ? 1024n : 1000n) ** BigInt("kmgt".indexOf(prefix?.toLowerCase()) + 1);
  return (BigInt(whole + fraction) * unit) / 10n ** BigInt(fraction.length);
}

function parseSymbol(symbol, text) {
  if (symbol.isFloat) return text.trim() !== "" && Number.isFinite(Number(text)) ? Number(text) : null;
  return /^\s*-?\d+\s*$/.test(text) ? BigInt(text) : null;
}

function numberText(formula) {
  const value = state.asFormulas ? null : state.point.amount(formula);
  if (typeof value === "boolean") return value ? "True" : "False";
  return value === null ? textOf(formula) : String(value);
}

function typeText(type) {
  if (type.sizes) return `${type.dtype}[${type.sizes.map(numberText).join(", ")}]`;
  if (type.items) return `[${type.items.map(typeText).join(", ")}]`;
  return type.text ?? numberText(type.number);
}

function rangeText(symbol) {
  const [min, max] = [symbol.min, symbol.max].map((end) => (end === undefined ? "" : textOf(end)));
  if (min && max) return `${min} to ${max}`;
  return min ? `at least ${min}` : max ? `at most ${max}` : "";
}

