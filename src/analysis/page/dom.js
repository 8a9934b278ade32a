// Builds elements. Text only ever becomes text nodes, never markup.

const byId = (id) => document.getElementById(id);
const refreshers = new WeakMap();

/** `kind` is a tag, then perhaps `.class`. A child is an element, a string, or a list of those. */
function element(kind, ...children) {
  const [tag, className] = kind.split(".");
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children.flat()) made.append(child);
  return made;
}

/** Has `refresh` fill `target` now, and again after each change. */
function live(target, refresh) {
  target.dataset.live = "";
  refreshers.set(target, refresh);
  refresh(target);
  return target;
}

const liveText = (kind, text) => live(element(kind), (target) => (target.textContent = text()));

function refreshAll() {
  for (const target of document.querySelectorAll("[data-live]")) refreshers.get(target)(target);
}

function define(list, term, description) {
  list.append(element("dt", term), element("dd", description));
}

