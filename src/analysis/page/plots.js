// The four plots, drawn by Chart.js. They round to floats; the figures beside them do not.

const CURVE_POINTS = 96n;
const REGION = { columns: 49, rows: 17, steps: ["auto", 1, 2, 8, 32, 128, 1024] };

const integerSymbols = inputSymbols.filter((symbol) => !symbol.isFloat);
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const plotted = (amount) => (amount === null ? NaN : Number(amount));
const chosenSymbol = (id) => integerSymbols[byId(id).selectedIndex];

function axis(options, ticks = {}) {
  return {
    type: "linear",
    grid: { color: colour("line"), borderColor: colour("line") },
    ticks: { color: colour("quiet"), maxTicksLimit: 6, maxRotation: 0, precision: 0, includeBounds: false, ...ticks },
    ...options,
  };
}

const amountAxis = (unit) => axis({ beginAtZero: true }, { callback: (value) => withUnit(value, unit) });

function draw(id, type, datasets, scales, tooltip) {
  const options = {
    animation: false,
    maintainAspectRatio: false,
    parsing: false,
    interaction: { mode: "nearest", intersect: false, axis: type === "line" ? "x" : "xy" },
    scales,
    plugins: {
      decimation: { enabled: type === "line", algorithm: "min-max" },
      legend: {
        display: datasets.filter((set) => set.label).length > 1,
        position: "bottom",
        labels: { color: colour("quiet"), boxWidth: 10, boxHeight: 10, filter: (item) => item.text },
      },
      tooltip: { displayColors: false, callbacks: tooltip },
    },
  };
  const hasPoints = datasets.some((set) => set.data.some(({ y }) => !Number.isNaN(y)));
  byId(id).parentElement.classList.toggle("empty", !hasPoints);
  const chart = Chart.getChart(id);
  if (!chart) return void new Chart(id, { type, data: { datasets }, options });
  Object.assign(chart, { options, data: { datasets } }).update();
}

function line(label, name, data, more = {}) {
  const ink = colour(name);
  return { label, data, borderColor: ink, backgroundColor: ink, borderWidth: 2, pointRadius: 0, ...more };
}

const marker = (x, y) => line("", "text", [{ x: Number(x), y }], { pointRadius: 4, order: -1 });

function endOf(symbol, end) {
  const value = symbol[end] === undefined ? UNKNOWN : state.point.value(symbol[end]);
  return isMissing(value) ? null : value;
}

/** Points at which the graph runs, from the least size up to four times the present one. */
function curveOver(symbol) {
  const present = state.point.values.get(symbol.name) ?? 1n;
  const from = endOf(symbol, "min") ?? 0n;
  const wanted = OPERATIONS.max(4n * present, from + 32n);
  const to = OPERATIONS.min(wanted, endOf(symbol, "max") ?? wanted);
  const step = (to - from) / CURVE_POINTS + 1n;
  const points = [];
  for (let start = from; start <= to; start += step) {
    for (let size = start; size < start + step && size < start + 64n && size <= to; ++size) {
      const point = state.point.with(symbol.name, size);
      if (!point.formulasHold) continue;
      points.push([Number(size), point]);
      break;
    }
  }
  return points;
}

function drawAgainstSize(name, unit, figures, limit = null) {
  const symbol = chosenSymbol(`${name}-over`);
  const points = curveOver(symbol);
  const datasets = figures.map(([label, ink, amount]) =>
    line(label, ink, points.map(([x, point]) => ({ x, y: plotted(amount(point)) }))));
  const highest = Math.max(...datasets[0].data.map(({ y }) => y));
  // A limit far above the curve would flatten it.
  if (limit !== null && limit <= 3 * highest) {
    const level = [points[0], points.at(-1)].map(([x]) => ({ x, y: Number(limit) }));
    datasets.push(line("memory to fit", "bad", level, { borderDash: [5, 4], borderWidth: 1 }));
  }
  datasets.push(marker(state.point.values.get(symbol.name), plotted(figures[0][2](state.point))));
  draw(`${name}-plot`, "line", datasets, { x: axis({ min: 0, max: points.at(-1)?.[0] }), y: amountAxis(unit) }, {
    title: ([item]) => `${symbol.label} = ${item.raw.x}`,
    label: (item) => `${item.dataset.label || "here"}: ${withUnit(item.raw.y, unit)}`,
  });
}

function drawLiveBytes() {
  const data = nodes.map((node, x) => ({ x, y: plotted(state.point.amount(node.live)) }));
  const area = { stepped: "middle", fill: true, borderWidth: 1, backgroundColor: `${colour("accent")}33` };
  const scales = { x: axis({ min: 0, max: nodes.length - 1 }), y: amountAxis("B") };
  draw("live-plot", "line", [line("live", "accent", data, area)], scales, {
    title: ([item]) => nodes[item.raw.x].name,
    label: (item) => [nodes[item.raw.x].module, withUnit(item.raw.y, "B")].filter(Boolean),
  });
}

/** `count` sizes around the present one, which is among them. */
function sizesAround(symbol, count) {
  const present = state.point.values.get(symbol.name) ?? 1n;
  const chosen = REGION.steps[byId("region-step").selectedIndex];
  // A power of 2 keeps the usual divisibilities in sight.
  const step = chosen === "auto" ? 1n << BigInt(bitLength(present / BigInt(count)) - 1) : BigInt(chosen);
  const below = OPERATIONS.min(BigInt(count >> 1), OPERATIONS.max(present - 1n, 0n) / step);
  return Array.from({ length: count }, (_, i) => present + (BigInt(i) - below) * step);
}

function drawRegion() {
  const [across, upwards] = ["region-x", "region-y"].map(chosenSymbol);
  const xs = sizesAround(across, REGION.columns);
  const ys = sizesAround(upwards, across === upwards ? 1 : REGION.rows);
  const radius = Math.min(byId("region-plot").parentElement.clientWidth / REGION.columns / 2, 5);
  const cells = (label, ink) => line(label, ink, [], { pointStyle: "rect", pointRadius: radius, borderWidth: 0 });
  const sets = [cells("accepted", "accent"), cells("too large", "large"), cells("rejected", "line")];
  for (const y of ys) {
    for (const x of xs) {
      const point = state.point.with(upwards.name, y).with(across.name, x);
      const isTooLarge = point.isAccepted && state.memory !== null && point.memory > state.memory;
      const reason = point.isAccepted ? "" : textOf(point.rejecting[0].formula);
      sets[point.isAccepted ? Number(isTooLarge) : 2].data.push({ x: Number(x), y: Number(y), reason });
    }
  }
  const [x, y] = [across, upwards].map((symbol) => Number(state.point.values.get(symbol.name)));
  const ring = { pointRadius: 6, backgroundColor: "transparent", order: -1 };
  const here = line("", "text", [{ x, y, reason: "" }], ring);
  const gap = (sizes) => (sizes.length > 1 ? sizes[1] - sizes[0] : 1n);
  const span = (sizes, symbol) => axis({
    min: Number(sizes[0] - gap(sizes)),
    max: Number(sizes.at(-1) + gap(sizes)),
    grid: { display: false, borderColor: colour("line") },
    title: { display: true, text: symbol.label, color: colour("quiet"), padding: 0 },
  });
  const shown = [...sets.filter((set, i) => i !== 1 || state.memory !== null), here];
  draw("region-plot", "scatter", shown, { x: span(xs, across), y: span(ys, upwards) }, {
    title: ([item]) => `${across.label} = ${item.raw.x}, ${upwards.label} = ${item.raw.y}`,
    label: (item) => (item.raw.reason ? `rejected by ${item.raw.reason}` : item.dataset.label),
  });
}

function drawPlots() {
  if (byId("plots").hidden) return;
  drawLiveBytes();
  if (integerSymbols.length === 0) return;
  drawAgainstSize("memory", "B", [
    ["peak, weights and inputs", "accent", (point) => point.memory],
    ["peak", "second", (point) => point.amount(report.costs.peak)],
  ], state.memory);
  drawAgainstSize("work", "FLOP", [["work", "accent", (point) => point.amount(report.costs.flops)]]);
  drawRegion();
}

/** The places of the symbols, first those on which memory depends most. */
function symbolsByWeight() {
  const growth = integerSymbols.map((symbol) => plotted(curveOver(symbol).at(-1)?.[1].memory ?? 0n));
  return [...growth.keys()].sort((a, b) => growth[b] - growth[a]);
}

function showPlots() {
  byId("plots").hidden = typeof Chart === "undefined";
  if (byId("plots").hidden) return;
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  Chart.defaults.font.size = 11;
  const labels = integerSymbols.map((symbol) => symbol.label);
  const [first, second = first] = symbolsByWeight();
  const choices = {
    "memory-over": [labels, first],
    "work-over": [labels, first],
    "region-x": [labels, first],
    "region-y": [labels, second],
    "region-step": [REGION.steps.map((step) => `step ${step}`), 0],
  };
  for (const [id, [options, chosen]] of Object.entries(choices)) {
    const select = byId(id);
    select.append(...options.map((text) => element("option", text)));
    select.selectedIndex = chosen;
    select.addEventListener("change", drawPlots);
    select.closest("figure").hidden = labels.length === 0;
  }
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawPlots);
  drawPlots();
}

