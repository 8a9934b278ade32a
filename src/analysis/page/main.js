// Puts the page together.

state.point = new Point(new Map(inputSymbols.map((one) => [one.name, parseSymbol(one, one.value)])));
state.memory = report.memory ? BigInt(report.memory) : null;

let pendingDrawing = 0;
function onChange() {
  refreshAll();
  cancelAnimationFrame(pendingDrawing);
  pendingDrawing = requestAnimationFrame(drawPlots);
}

document.title = byId("title").textContent = report.title || "A graph";
byId("subtitle").textContent = `${counted(nodes.length, "node")}, inferred by symshape`;
showControls(onChange);
showCosts();
showGuards();
showValues();
showNodes();
showPlots();
