// The nodes by module. A row is made only when it comes to be shown.

const ROWS_AT_ONCE = 200;

/** A module has its `entries` in order, which are nodes and modules, and `all` the nodes under it. */
function moduleTree() {
  const newModule = (name) => ({ name, entries: [], inner: new Map(), all: [] });
  const root = newModule("");
  for (const node of nodes) {
    let module = root;
    for (const name of node.module ? node.module.split(".") : []) {
      if (!module.inner.has(name)) {
        module.inner.set(name, newModule(name));
        module.entries.push(module.inner.get(name));
      }
      module = module.inner.get(name);
      module.all.push(node);
    }
    module.entries.push(node);
  }
  return root;
}

function costCells(members) {
  const cell = (key, unit, combine) => {
    const formulas = members.map((node) => node[key]);
    return liveText("span", () => {
      const amount = state.point.combined(formulas, combine);
      return amount === 0n ? "" : withUnit(amount, unit);
    });
  };
  const { add, max } = OPERATIONS;
  return [cell("flops", "FLOP", add), cell("live", "B", max), cell("weights", "B", add)];
}

function nodeRow(node, withModule) {
  const types = liveText("code.type", () =>
    state.point.value(node.runs) === false ? "does not run here" : node.results.map(typeText).join(", "));
  const about = withModule && node.module ? `${node.target} in ${node.module}` : node.target;
  const title = element("span", element("code.name", node.name), element("small", about), types);
  return element("div.row", title, costCells([node]));
}

function moduleRow(module) {
  let name = module.name;
  while (module.entries.length === 1 && module.entries[0].entries) {
    module = module.entries[0];
    name += `.${module.name}`;
  }
  const title = element("span", element("code", name), element("small", counted(module.all.length, "node")));
  const inside = element("div.inside");
  const folded = element("details", element("summary.row", title, costCells(module.all)), inside);
  folded.addEventListener("toggle", () => appendRows(inside, module.entries, entryRow), { once: true });
  return folded;
}

const entryRow = (entry) => (entry.entries ? moduleRow(entry) : nodeRow(entry, false));

function appendRows(list, entries, rowOf, from = 0) {
  const end = from + ROWS_AT_ONCE;
  list.append(...entries.slice(from, end).map(rowOf));
  if (end >= entries.length) return;
  const more = element("button", `Show more of the other ${grouped(entries.length - end)}`);
  more.addEventListener("click", () => {
    const rest = element("div");
    rest.tabIndex = -1;
    more.replaceWith(rest);
    appendRows(rest, entries, rowOf, end);
    rest.focus({ preventScroll: true });
  });
  list.append(more);
}

function search(text) {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = words.length === 0 ? [] : nodes.filter((node) => {
    const about = `${node.name} ${node.target} ${node.module}`.toLowerCase();
    return words.every((word) => about.includes(word));
  });
  byId("tree").hidden = words.length > 0;
  byId("found").textContent = words.length > 0 ? `${counted(matches.length, "node")} found` : "";
  byId("matches").replaceChildren();
  appendRows(byId("matches"), matches, (node) => nodeRow(node, true));
}

function showNodes() {
  appendRows(byId("tree"), moduleTree().entries, entryRow);
  byId("search").addEventListener("input", (event) => search(event.target.value));
}

