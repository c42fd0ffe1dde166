// SVG charts, drawn at their width on screen so that text keeps its size.

/**
 * @typedef {object} Line Point i is at x = from + i * stride.
 * @property {string} name
 * @property {string} tone The CSS class that colours it.
 * @property {number} from
 * @property {number} stride
 * @property {Value[]} values
 * @property {Value[]} [low]
 * @property {Value[]} [high]
 */

/**
 * @typedef {object} Extras
 * @property {number} [left] The room for the labels of y, where several charts must line up.
 * @property {(frame: Frame) => void} [behind] Draws what lies behind the lines.
 * @property {Line[]} [unseen] Further lines, which only the read-out shows.
 */

/** @typedef {ReturnType<typeof drawFrame>} Frame */

const LETTER_WIDTH = 6.5;

/** @type {WeakMap<Element, (width: number) => Node[]>} */
const painters = new WeakMap();

/**
 * A place for a chart, which stays empty until `paintCharts`.
 * @param {string} label @param {number} height @param {(width: number) => Node[]} paint
 */
function chart(label, height, paint) {
  const style = `height: ${height}px`;
  const host = html('div', {class: 'chart', role: 'img', 'aria-label': label, style});
  painters.set(host, paint);
  return host;
}

/** @param {Element} root Must be in the document. */
function paintCharts(root) {
  const hosts = [...root.querySelectorAll('.chart')];
  const widths = hosts.map(host => Math.max(host.clientWidth, 160));
  hosts.forEach((host, i) => host.replaceChildren(...painters.get(host)?.(widths[i]) ?? []));
}

/**
 * A part of the page that is made only once it is opened.
 * @param {string} title @param {() => Child[]} make
 */
function folded(title, make) {
  const body = html('div', {class: 'folded'});
  const element = html('details', {}, html('summary', {}, title), body);
  element.ontoggle = () => {
    if (!body.hasChildNodes()) fill(body, {}, make());
    paintCharts(body);
  };
  return element;
}

/** @param {Axis} yAxis */
function marginFor(yAxis) {
  return 10 + LETTER_WIDTH * Math.max(2, ...yAxis.ticks.map(tick => tick.label.length));
}

/**
 * Draws the grid and both axes, leaving out x labels that would collide.
 * @param {number} width @param {number} height @param {Axis} xAxis @param {Axis} yAxis
 */
function drawFrame(width, height, xAxis, yAxis, left = marginFor(yAxis)) {
  const [right, top, bottom] = [width - 6, 8, height - (xAxis.ticks.length > 0 ? 22 : 4)];
  const x = (/** @type {number} */ at) => left + along(xAxis, at) * (right - left);
  const y = (/** @type {number} */ at) => bottom - along(yAxis, at) * (bottom - top);
  const root = svg('svg', {width, height});
  for (const {at, label} of yAxis.ticks) {
    root.append(svg('path', {class: 'grid', d: `M${left} ${y(at)}H${right}`}));
    root.append(svg('text', {x: left - 7, y: y(at) + 4, 'text-anchor': 'end'}, label));
  }
  let marks = `M${left} ${bottom}H${right}`;
  let free = 0;
  for (const {at, label} of xAxis.ticks) {
    const half = label.length * LETTER_WIDTH / 2;
    const middle = Math.max(half, Math.min(x(at), width - half));
    if (at < xAxis.low || at > xAxis.high || middle - half < free) continue;
    free = middle + half + 12;
    marks += `M${x(at)} ${bottom}v4`;
    root.append(svg('text', {x: middle, y: height - 5, 'text-anchor': 'middle'}, label));
  }
  root.append(svg('path', {class: 'axis', d: marks}));
  return {root, x, y, left, right, top, bottom};
}

/**
 * The unbroken runs of indices that have a number in every list.
 * @param {Value[][]} lists
 */
function runsOf(...lists) {
  /** @type {number[][]} */
  const runs = [[]];
  lists[0].forEach((_, i) => {
    if (lists.every(list => isNumber(list[i]))) {
      runs[runs.length - 1].push(i);
    } else {
      runs.push([]);
    }
  });
  return runs.filter(run => run.length > 0);
}

/** @param {Frame} frame @param {Line} line @param {Value[]} values @param {number[]} run */
function pointsOf(frame, line, values, run) {
  return run.map(i => {
    const [x, y] = [frame.x(line.from + i * line.stride), frame.y(Number(values[i]))];
    return `${x.toFixed(1)} ${y.toFixed(1)}`;
  });
}

/** @param {Frame} frame @param {Line} line */
function drawBand(frame, line) {
  const [low, high] = [line.low ?? [], line.high ?? []];
  for (const run of runsOf(low, high)) {
    const edge =
        [...pointsOf(frame, line, low, run), ...pointsOf(frame, line, high, run).reverse()];
    const kind = run.length > 1 ? 'band' : 'band lone';
    frame.root.append(svg('path', {class: `${kind} ${line.tone}`, d: `M${edge.join('L')}Z`}));
  }
}

/**
 * A point without neighbours becomes a dot.
 * @param {Frame} frame @param {Line} line
 */
function drawLine(frame, line) {
  const runs = runsOf(line.values).map(run => pointsOf(frame, line, line.values, run));
  const strokes = runs.map(points => `M${points.join('L')}`).join('');
  const dots = runs.map(points => points.length > 1 ? '' : `M${points[0]}h0`).join('');
  frame.root.append(svg('path', {class: `line ${line.tone}`, d: strokes}));
  if (dots) frame.root.append(svg('path', {class: `line dots ${line.tone}`, d: dots}));
}

/** @param {string} tone @param {Child[]} children */
function legendKey(tone, ...children) {
  return html('span', {class: 'key'}, html('i', {class: tone}), ...children);
}

/**
 * Returns a box that shows the values nearest the pointer.
 * @param {Frame} frame @param {Line[]} lines @param {Axis} xAxis
 * @param {(x: number) => string} nameOf @param {Line[]} unseen
 */
function readOut(frame, lines, xAxis, nameOf, unseen) {
  const box = html('div', {class: 'readout'});
  const marks = frame.root.appendChild(svg('g'));
  const clear = () => [box, marks].forEach(node => node.replaceChildren());
  const follow = (/** @type {PointerEvent} */ event) => {
    const offset = event.clientX - frame.root.getBoundingClientRect().left;
    const share = Math.max(0, Math.min((offset - frame.left) / (frame.right - frame.left), 1));
    const {stride} = lines[0];
    const at = xAxis.low + Math.round(share * (xAxis.high - xAxis.low) / stride) * stride;
    const x = frame.x(at);
    box.replaceChildren(html('b', {}, nameOf(at)));
    marks.replaceChildren(svg('path', {class: 'axis', d: `M${x} ${frame.top}V${frame.bottom}`}));
    for (const line of [...lines, ...unseen]) {
      const i = (at - line.from) / line.stride;
      const [value, low, high] = [line.values[i], line.low?.[i], line.high?.[i]];
      if (!isNumber(value)) continue;
      const range = isNumber(low) && ` (${formatCell(low)} to ${formatCell(high)})`;
      box.append(legendKey(line.tone, `${line.name}: ${formatCell(value)}`, range));
      if (unseen.includes(line)) continue;
      marks.append(svg('circle', {class: line.tone, cx: x, cy: frame.y(value), r: 3.5}));
    }
    const beside = share < 0.5 ? x + 10 : x - 10 - box.offsetWidth;
    box.style.left = `${Math.max(0, Math.min(beside, frame.right - box.offsetWidth))}px`;
  };
  frame.root.onpointermove = frame.root.onpointerdown = follow;
  // A finger leaves as soon as it is lifted, before its owner can read anything.
  frame.root.onpointerleave = event => event.pointerType === 'touch' || clear();
  frame.root.onpointercancel = clear;
  return box;
}

/**
 * The range of x that `lines` cover.
 * @param {Line[]} lines
 */
function spanOf(lines) {
  return extent(lines.flatMap(l => [l.from, l.from + (l.values.length - 1) * l.stride]));
}

/**
 * The range of y that `lines` cover.
 * @param {Line[]} lines
 */
function rangeOf(lines) {
  return extent(lines.flatMap(l => [l.values, l.low ?? [], l.high ?? []].flat()));
}

/**
 * @param {string} label @param {number} height @param {Line[]} lines Not empty; of one stride.
 * @param {(width: number) => Axis} xAxisAt @param {Axis} yAxis
 * @param {(x: number) => string} nameOf @param {Extras} extras
 */
function lineChart(label, height, lines, xAxisAt, yAxis, nameOf, extras = {}) {
  return chart(label, height, width => {
    const xAxis = xAxisAt(width);
    const frame = drawFrame(width, height, xAxis, yAxis, extras.left);
    extras.behind?.(frame);
    for (const line of lines) drawBand(frame, line);
    for (const line of lines) drawLine(frame, line);
    return [frame.root, readOut(frame, lines, xAxis, nameOf, extras.unseen ?? [])];
  });
}
