// The report, and what it comes to at given sizes.

const report = JSON.parse(document.getElementById("data").textContent);
const inputSymbols = report.symbols.filter((symbol) => "value" in symbol);
const nodes = report.nodes.map(([name, target, module, flops, live, weights, runs, results]) => (
  { name, target, module, flops, live, weights, runs, results }
));

const textOf = (formula) => report.formulas[formula][1];

/** One value for each of the inputs' symbols. */
class Point {
  constructor(values) {
    this.values = values;
    this.valueOfPart = evaluator(report.parts, values);
  }

  with(name, value) {
    return new Point(new Map(this.values).set(name, value));
  }

  value(formula) {
    return formula === null ? UNKNOWN : this.valueOfPart(report.formulas[formula][0]);
  }

  fails(guard) {
    const value = this.value(guard.formula);
    return value === false || value === NO_VALUE;
  }

  /** The other guards are read against the ranges, and say nothing outside them. */
  get rejecting() {
    if (!this.failing) {
      this.failing = report.guards.filter((guard) => this.fails(guard));
      const ranges = this.failing.filter((guard) => guard.kind === "range");
      if (ranges.length > 0) this.failing = ranges;
    }
    return this.failing;
  }

  get isAccepted() {
    return this.rejecting.length === 0;
  }

  get formulasHold() {
    return this.rejecting.every((guard) => guard.kind === "exporter");
  }

  /** Null if it is not known here. */
  amount(formula) {
    const value = this.formulasHold ? this.value(formula) : UNKNOWN;
    return isMissing(value) ? null : value;
  }

  combined(formulas, combine) {
    const amounts = formulas.map((formula) => this.amount(formula));
    return amounts.includes(null) ? null : amounts.reduce((a, b) => combine(a, b), 0n);
  }

  get memory() {
    const { weights, inputs, peak } = report.costs;
    return this.combined([weights, inputs, peak], OPERATIONS.add);
  }
}

/** What the reader has chosen. */
const state = { point: null, memory: null, asFormulas: false };

