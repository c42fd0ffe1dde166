// Which inputs matter most, and what each one does.

/**
 * @typedef {object} Influence
 * @property {string} name
 * @property {Value} size Its mean absolute part in an answer.
 * @property {Value[]} values Rising; or else it has labels, or neither.
 * @property {string[]} labels
 * @property {Value[]} effects Its mean part at each of those.
 */

/** @typedef {{target: string, unit: string, inputs: Influence[]}} Influences The largest first. */

const OPEN_BARS = 15;
const OPEN_EFFECTS = 9;
const MOST_LABELS = 12;

/**
 * A row for each name, with a bar from 0 to its value on a scale from `low` to `high`.
 * @param {[string, Value][]} rows @param {number} low @param {number} high
 * @param {(value: Value) => string} format
 */
function barList(rows, low, high, format) {
  const place = (/** @type {number} */ value) => 100 * along({low, high, ticks: []}, value);
  const cells = rows.flatMap(([name, value]) => {
    const [from, to] = extent([0, value]).map(place);
    const style = `margin-left: ${high > low ? from : 0}%; width: ${to - from}%`;
    const bar = html('i', {class: Number(value) < 0 ? 'orange' : 'blue', style});
    return [
      clipped(name), html('span', {class: 'track'}, bar),
      html('span', {class: 'number'}, format(value))
    ];
  });
  return fill(html('div', {class: 'bars'}), {}, cells);
}

/** @param {Value} effect */
function formatEffect(effect) { return (Number(effect) > 0 ? '+' : '') + formatAmount(effect); }

/**
 * The labels with the largest effects, in their own order.
 * @param {Influence} input
 */
function labelledEffects({labels, effects}) {
  const strength = (/** @type {number} */ i) => Math.abs(effects[i] ?? 0);
  const shown = [...labels.keys()].sort((a, b) => strength(b) - strength(a)).slice(0, MOST_LABELS);
  const [low, high] = extent([0, ...shown.map(i => effects[i])]);
  /** @type {[string, Value][]} */
  const rows = shown.sort((a, b) => a - b).map(i => [labels[i], effects[i]]);
  const partial = shown.length < labels.length;
  return [
    barList(rows, low, high, formatEffect),
    partial && caption(`The ${shown.length} strongest of ${formatCell(labels.length)}.`)
  ];
}

/** @param {Influence} input */
function effectCurve({name, values, effects}) {
  const points = values.flatMap(
      (at, i) => isNumber(at) && isNumber(effects[i]) ? [[at, Number(effects[i])]] : []);
  const height = 130;
  const xAxis = linearAxis(...extent(points.map(([at]) => at)), 5);
  const yAxis = linearAxis(...extent([0, ...points.map(([, effect]) => effect)]), 4);
  return chart(`The effect of ${name}`, height, width => {
    const {root, x, y, left, right} = drawFrame(width, height, xAxis, yAxis);
    const d = points.map(([at, effect], i) => `${i > 0 ? 'L' : 'M'}${x(at)} ${y(effect)}`).join('');
    root.append(
        svg('path', {class: 'axis', d: `M${left} ${y(0)}H${right}`}),
        svg('path', {class: 'line blue', d}));
    for (const [at, effect] of points) {
      const tip = svg('title', {}, `${formatCell(at)}: ${formatEffect(effect)}`);
      root.append(svg('circle', {class: 'blue', cx: x(at), cy: y(effect), r: 2.5}, tip));
    }
    return [root];
  });
}

/** @param {Influence[]} inputs Each has effects. */
function effectFigures(inputs) {
  const figures = inputs.map(input => {
    const drawing = input.labels.length > 0 ? labelledEffects(input) : [effectCurve(input)];
    return html('figure', {class: 'effect'}, html('h3', {}, clipped(input.name)), ...drawing);
  });
  return fill(html('div', {class: 'figures'}), {}, figures);
}

/**
 * `draw` of the first `count` inputs, and of the others once they are asked for.
 * @param {Influence[]} inputs @param {number} count @param {(inputs: Influence[]) => Element} draw
 */
function firstAndRest(inputs, count, draw) {
  const rest = inputs.slice(count);
  return [
    draw(inputs.slice(0, count)),
    rest.length > 0 && folded(countOf(rest.length, 'more input'), () => [draw(rest)])
  ];
}

/** @param {Influences} influences */
function influenceView({unit, inputs}) {
  const [, largest] = extent([0, ...inputs.map(input => input.size)]);
  const ranking = firstAndRest(inputs, OPEN_BARS, some => {
    return barList(some.map(input => [input.name, input.size]), 0, largest, formatAmount);
  });
  const drawn = inputs.filter(input => input.effects.some(isNumber));
  const meaning =
      caption('How far each input moves the answer on average, in ', isolated(unit), '.');
  const caution = caption(
      'What it adds at each of its values. Each plot has its own scale. ',
      'This is what the model has learned, which need not be a cause.');
  const sizes = html('div', {}, meaning, ...ranking);
  const effects = drawn.length > 0 &&
      html('div', {}, caution, ...firstAndRest(drawn, OPEN_EFFECTS, effectFigures));
  return html('div', {class: 'split'}, sizes, effects);
}

/**
 * Null with nothing to show. Of several targets or classes, the reader chooses one.
 * @param {Influences[]} all
 */
function influenceCard(all) {
  if (all.length === 0) return null;
  const body = html('div', {}, influenceView(all[0]));
  const alike = all.some((own, i) => i > 0 && own.target === all[i - 1].target);
  const options =
      all.map(own => html('option', {}, alike ? `${own.target}: ${own.unit}` : own.target));
  const choice = fill(html('select'), {'aria-label': 'Target'}, options);
  choice.onchange = () => {
    body.replaceChildren(influenceView(all[choice.selectedIndex]));
    paintCharts(body);
  };
  const bar =
      html('div', {class: 'bar'}, html('h2', {}, 'What matters most'), all.length > 1 && choice);
  return card('influence', '', bar, body);
}
