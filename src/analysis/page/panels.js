// The fields, the costs, the guards, and the inputs and outputs.

const GUARD_GROUPS = {
  graph: "The graph runs only where these hold",
  layout: "Where these fail the graph runs, but with other strides or copies",
  exporter: "The exporter relied on these, so outside them the graph may not be the model",
  assertion: "These depend on data, and are checked as the program runs",
  range: "The ranges that the file declares",
};

function symbolField(symbol, onChange) {
  const input = element("input");
  Object.assign(input, { value: symbol.value, name: symbol.name, autocomplete: "off" });
  input.inputMode = symbol.isFloat ? "decimal" : "numeric";
  const read = () => {
    const value = parseSymbol(symbol, input.value);
    input.setAttribute("aria-invalid", value === null);
    // Without a value, nothing that needs it is shown.
    state.point = state.point.with(symbol.name, value);
    onChange();
  };
  input.addEventListener("input", read);
  input.addEventListener("keydown", (event) => {
    const step = { ArrowUp: 1n, ArrowDown: -1n }[event.key];
    const value = parseSymbol(symbol, input.value);
    if (!step || !isInteger(value)) return;
    event.preventDefault();
    input.value = value + step;
    read();
  });
  const label = element("span", element("code", symbol.label), element("small", rangeText(symbol)));
  return element("label.field", label, input);
}

function showVerdict(target) {
  const { point } = state;
  const blank = inputSymbols.find((symbol) => point.values.get(symbol.name) === null);
  const texts = new Set(point.rejecting.map((guard) => textOf(guard.formula)));
  const conditions = [...texts].map((condition) => element("code", condition));
  let [tone, text] = ["good", "The guards accept these sizes."];
  if (!point.isAccepted && point.formulasHold) {
    [tone, text] = ["warn", "The graph runs here, but may not be the model. The exporter needs"];
  } else if (!point.isAccepted) {
    [tone, text] = ["bad", "Rejected by"];
  } else if (blank) {
    [tone, text] = ["warn", `${blank.label} needs a ${blank.isFloat ? "" : "whole "}number.`];
  }
  target.className = tone;
  target.replaceChildren(text, ...conditions);
}

function showFit(target) {
  const needed = state.point.memory;
  target.textContent = "";
  if (state.memory === null || needed === null) return;
  const fits = needed <= state.memory;
  const gap = withUnit(fits ? state.memory - needed : needed - state.memory, "B");
  target.className = fits ? "good" : "bad";
  target.textContent = fits ? `It fits, with ${gap} to spare.` : `It takes ${gap} too much.`;
  target.append(" What the allocator and the kernels need besides is not counted.");
}

function showControls(onChange) {
  for (const symbol of inputSymbols) byId("fields").append(symbolField(symbol, onChange));
  if (inputSymbols.length === 0) byId("fields").append("No size of the inputs varies.");
  live(byId("verdict"), showVerdict);
  live(byId("fits"), showFit);
  const memory = byId("memory");
  if (state.memory !== null) {
    const spellings = [withUnit(state.memory, "B"), `${state.memory >> 30n} GiB`, `${state.memory}`];
    memory.value = spellings.find((text) => parseBytes(text) === state.memory);
  }
  memory.addEventListener("input", () => {
    state.memory = parseBytes(memory.value);
    memory.setAttribute("aria-invalid", state.memory === null && memory.value !== "");
    onChange();
  });
  byId("as-formulas").addEventListener("change", (event) => {
    state.asFormulas = event.target.checked;
    refreshAll();
  });
}

function tile(id, title, unit, notes, amount) {
  const prefix = () => (notes.length > 0 && amount() !== null ? "≤ " : "");
  const exact = liveText("small", () => (amount() === null ? "not known here" : grouped(amount())));
  exact.id = id;
  const rough = liveText("strong", () => prefix() + withUnit(amount(), unit));
  return element("div.card", element("span.quiet", title), rough, exact);
}

function peakText() {
  const { point } = state;
  const highest = point.amount(report.costs.peak);
  const peak = report.costs.peaks.find((one) => point.amount(one.bytes) === highest);
  if (highest === null || !peak) return "";
  const more = peak.tensors.length > 8 ? ` and ${peak.tensors.length - 8} more` : "";
  return `The peak is at node ${peak.node}, with ${peak.tensors.slice(0, 8).join(", ")}${more}.`;
}

function showCosts() {
  const { flops, peak, weights, inputs, flopsNotes, memoryNotes } = report.costs;
  byId("tiles").append(
    tile("flops", "Work", "FLOP", flopsNotes, () => state.point.amount(flops)),
    tile("peak-bytes", "Peak memory", "B", memoryNotes, () => state.point.amount(peak)),
    tile("weight-bytes", "Weights", "B", [], () => state.point.amount(weights)),
    tile("all-bytes", "All memory", "B", memoryNotes, () => state.point.memory),
  );
  live(byId("peak"), (target) => (target.textContent = peakText()));
  for (const note of new Set([...flopsNotes, ...memoryNotes])) byId("notes").append(element("li", note));
  const named = { flops, "peak bytes": peak, "weight bytes": weights, "input bytes": inputs };
  for (const [name, formula] of Object.entries(named)) {
    define(byId("formulas"), name, formula === null ? "not known" : textOf(formula));
  }
  for (const part of report.where) define(byId("formulas"), "where", part);
}

function guardRow(guard) {
  const badge = live(element("span"), (target) => {
    const value = state.point.value(guard.formula);
    const [tone, text] =
      value === UNKNOWN ? ["warn", "open"] : value === true ? ["good", "holds"] : ["bad", "rejects"];
    target.className = `badge ${tone}`;
    target.textContent = text;
  });
  const row = element("div.guard", badge, element("code", textOf(guard.formula)));
  if (guard.node === undefined) return row;
  const place = `${guard.target} at node ${guard.node}${guard.module ? ` in ${guard.module}` : ""}`;
  row.append(element("span.origin", place, element("code", guard.source)));
  return row;
}

function showGuards() {
  const list = byId("guards");
  for (const [kind, title] of Object.entries(GUARD_GROUPS)) {
    const rows = report.guards.filter((guard) => guard.kind === kind).map(guardRow);
    for (const code of kind === "exporter" ? report.unread : []) {
      rows.push(element("div.guard", element("span.badge warn", "not checked"), element("code", code)));
    }
    if (rows.length > 0) list.append(element("div", element("h3", title), rows));
  }
  if (!report.exporterRecorded) list.append(element("p.quiet", "The file does not record the exporter's guards."));
  if (!list.hasChildNodes()) list.append("None.");
}

function showValues() {
  for (const side of ["inputs", "outputs"]) {
    for (const { name, type } of report[side]) {
      define(byId(side), name || "(constant)", liveText("span", () => typeText(type)));
    }
  }
  if (report.fixed.length > 0) {
    byId("fixed").append(
      "The exporter fixed ", element("code", report.fixed.join(", ")), ". The file does not say why; ",
      element("code", "symshape.torch.explain(model, args, dynamic_shapes)"), " names the line of the model.",
    );
  }
  for (const symbol of report.symbols.filter((one) => !("value" in one))) {
    const facts = [rangeText(symbol), `from the data of ${symbol.origin}`].filter(Boolean);
    define(byId("data-symbols"), symbol.label, facts.join(", "));
  }
}

