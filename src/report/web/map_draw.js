// Drawing a MapView on its canvas.

const INK = "#1c2430";
const MUTED = "#596574";
const NO_VALUE = 0xd0d5db;

// The colour of each value of the layer, and its legend.
function colourScale(view) {
  const { colours, action } = view.data;
  const swatches = (names, list) => ({
    colour: (value) => list[value % list.length] ?? NO_VALUE,
    legend: names.slice(0, 40).map((name, i) => {
      const style = `background: ${css(list[i % list.length])}`;
      return element("span", {}, element("span", { className: "swatch", style }), name);
    }),
  });
  const ramp = (values) => {
    const [least, most] = values.reduce(
      ([lo, hi], value) => [value < lo ? value : lo, value > hi ? value : hi], [0, 0]);
    const [lo, hi] = [outward(least, -1, 2), least < most ? outward(most, 1, 2) : 1];
    const last = colours.ramp.length - 1;
    const style = `background: linear-gradient(to right, ${colours.ramp.map(css).join()})`;
    return {
      colour: (value) => colours.ramp[Math.round((last * (value - lo)) / (hi - lo))] ?? NO_VALUE,
      legend: [element("span", {}, lo), element("span", { className: "ramp", style }), element("span", {}, hi)],
    };
  };
  if (view.layer === "verdict") return swatches(VERDICTS, colours.verdicts);
  if (view.layer !== "action") {
    // Both bounds share a scale, so that switching between them shows how they differ.
    return ramp(view.patches.map((patch) => (view.layer === "gap" ? patch.gap : patch.upper)));
  }
  return action.names.length > 0 ? swatches(action.names, colours.series) : ramp(view.actions);
}

function sampleActions(view, width, height) {
  const slice = view.slice();
  // A sample's index is a part that depends on the column plus one that depends on the row.
  const index = (x, y) => view.sampleAt(view.startAt([(x + 0.5) / width, 1 - (y + 0.5) / height], slice));
  const columns = Array.from({ length: width }, (_, x) => index(x, 0) - index(0, 0));
  const rows = Array.from({ length: height }, (_, y) => index(0, y));
  return new Float32Array(width * height).map(
    (_, at) => view.actions[columns[at % width] + rows[Math.floor(at / width)]]);
}

function paintLayer(view, width, height) {
  if (view.patches === null) {
    view.patches = view.cells.project(view.axes, view.slice(), view.projects());
    view.scale = colourScale(view);
    view.form.querySelector(".legend").replaceChildren(...view.scale.legend);
  }
  const values = view.layer === "action"
    ? sampleActions(view, width, height)
    : rasterise(view.patches, view.ranking(), view.window, width, height);
  const picture = new ImageData(width, height);
  const bytes = new DataView(picture.data.buffer);
  for (let at = 0, colour = 0; at < values.length; at++) {
    if (values[at] !== values[at - 1]) colour = view.scale.colour(values[at]) * 256 + 255;
    bytes.setUint32(4 * at, colour);
  }
  return picture;
}

// With one variable, the bounds as a band under the strip of colours.
function drawBand(view, context, x, y) {
  const columns = Math.ceil(view.area.width);
  const edge = (rank) => rasterise(view.patches, rank, view.window, columns, 1);
  const uppers = edge((lower, upper) => upper);
  const lowers = view.projects() ? edge((lower) => lower) : edge((lower) => -lower).map((v) => -v);
  context.fillStyle = css(view.data.colours.ramp.at(-12));
  uppers.forEach((upper, i) => {
    context.fillRect(view.area.left + i, y(upper) - 1, 1, y(lowers[i]) - y(upper) + 2);
  });
  context.setLineDash([5, 3]);
  context.beginPath();
  context.moveTo(x(view.window[0][0]), y(view.data.threshold.lower));
  context.lineTo(x(view.window[0][1]), y(view.data.threshold.lower));
  context.stroke();
  context.setLineDash([]);
}

function drawAxes(view, context, x, y, upRange) {
  const { left, top, width, height } = view.area;
  const [across, up = { name: "probability of failure" }] = view.axes.map((i) => view.variables[i]);
  context.strokeStyle = context.fillStyle = MUTED;
  context.strokeRect(left - 0.5, top - 0.5, width + 1, height + 1);
  context.font = "12px system-ui, sans-serif";
  context.textBaseline = "middle";
  context.textAlign = "center";
  const longest = Math.max(0, ...ticks(view.window[0], 8).map((value) => context.measureText(value).width));
  for (const value of ticks(view.window[0], Math.max(width / (longest + 36), 2), across.integer)) {
    context.fillRect(x(value) - 0.5, top + height, 1, 5);
    const last = left + width + MARGINS.right - context.measureText(value).width / 2;
    context.fillText(value, Math.min(x(value), last), top + height + 15);
  }
  context.textAlign = "right";
  for (const value of ticks(upRange, height / 50, up.integer)) {
    context.fillRect(left - 5, y(value) - 0.5, 5, 1);
    context.fillText(value, left - 7, y(value), left - 24);
  }
  context.fillStyle = INK;
  context.font = "14px system-ui, sans-serif";
  context.textAlign = "center";
  context.fillText(across.name, left + width / 2, top + height + 34, width);
  context.rotate(-Math.PI / 2);
  context.fillText(up.name, -top - height / 2, 9, height);
}

// Outlines the cell pointed at, and rings the worst start if it lies in the slice.
function drawMarks(view, context, x, y) {
  const plane = view.axes.length > 1;
  const middle = view.area.top + STRIP / 2;
  context.beginPath();
  if (view.pointed >= 0) {
    const [x0, x1] = view.cells.side(view.pointed, view.axes[0]).map(x);
    const [y0, y1] = plane ? view.cells.side(view.pointed, view.axes[1]).map(y) : [view.area.top, view.area.top + STRIP];
    context.rect(x0, y0, x1 - x0, y1 - y0);
  }
  const worst = view.variables.map((variable) => variable.worst);
  if (worst[0] !== null && view.slice().every((value, i) => value === null || value === worst[i])) {
    const centre = [x(worst[view.axes[0]]), plane ? y(worst[view.axes[1]]) : middle];
    context.moveTo(centre[0] + 6, centre[1]);
    context.arc(...centre, 6, 0, 2 * Math.PI);
  }
  for (const [strokeStyle, lineWidth] of [["#fff", 3.5], [INK, 1.5]]) {
    Object.assign(context, { strokeStyle, lineWidth }).stroke();
  }
}

function drawMap(view) {
  const canvas = view.canvas;
  const plane = view.axes.length > 1;
  const density = Math.min(Math.ceil(devicePixelRatio), 2);
  const outer = Math.max(Math.floor(canvas.parentElement.clientWidth), 200);
  const { left, top } = MARGINS;
  const width = outer - left - MARGINS.right;
  const height = Math.round(Math.min(width * (plane ? 1 : 0.6), 540));
  const resized = view.area?.width !== width;
  view.area = { left, top, width, height };
  canvas.width = outer * density;
  canvas.height = (top + height + MARGINS.bottom) * density;
  if (view.picture === null || resized) {
    view.picture = paintLayer(view, width * density, (plane ? height : STRIP) * density);
  }
  const context = canvas.getContext("2d");
  context.putImageData(view.picture, left * density, top * density);
  context.scale(density, density);

  const highest = () => view.patches.reduce((most, p) => Math.max(most, p.upper), view.data.threshold.upper);
  const upRange = plane ? view.window[1] : [0, highest() || 1];
  const [floor, rise] = plane ? [top + height, height] : [top + height - 6, height - STRIP - 18];
  const part = (value, [from, to]) => Math.min(Math.max((value - from) / (to - from), -1), 2);
  const x = (value) => left + width * part(value, view.window[0]);
  const y = (value) => floor - rise * part(value, upRange);
  context.save();
  context.rect(left - 8, top - 8, width + 16, height + 16);
  context.clip();
  if (!plane) drawBand(view, context, x, y);
  drawMarks(view, context, x, y);
  context.restore();
  drawAxes(view, context, x, y, upRange);
}
