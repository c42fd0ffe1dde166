// Forecasts against their history, and learning curves.

/**
 * The lines of `plot` from step `start`.
 * @param {Plot} plot @param {number} start
 * @returns {Line[]}
 */
function forecastLines(plot, start) {
  const values = plot.actual.slice(start);
  const forecasts = (plot.forecasts ?? []).map(forecast => {
    const tone = forecast.from >= plot.actual.length ? 'blue' : 'orange';
    return {...forecast, tone, stride: 1};
  });
  const lines = [{name: 'actual', tone: 'ink', from: start, stride: 1, values}, ...forecasts];
  return lines.filter(line => line.values.length > 0);
}

/**
 * Where a small plot starts, to give the forecasts room but keep two labels.
 * @param {Plot} plot
 */
function recentStart(plot) {
  const forecasts = forecastLines(plot, plot.actual.length);
  if (forecasts.length === 0) return 0;
  const [first, last] = spanOf(forecasts);
  const labelled = (plot.labels ?? []).slice(-2)[0]?.[0] ?? Infinity;
  return Math.max(0, Math.min(first - Math.max(2 * (last - first), 36), labelled));
}

/** @param {Plot} plot @param {number} height @param {number} start */
function forecastChart(plot, height, start = 0) {
  const lines = forecastLines(plot, start);
  if (lines.length === 0) return caption('No values to plot.');
  const [low, high] = spanOf(lines);
  const [least, most] = rangeOf(lines);
  const times = (plot.labels ?? []).map(([at, label]) => ({at, label}));
  const ticks = times.length > 0 ? times : stepTicks(low, high);
  const nameOf = (/** @type {number} */ at) => {
    const before = times.filter(time => time.at <= at).pop();
    if (!before) return `step ${at}`;
    return before.at === at ? before.label : `${before.label} + ${countOf(at - before.at, 'step')}`;
  };
  const yAxis = linearAxis(least, most, Math.floor(height / 30));
  return lineChart('Forecasts and history', height, lines, {low, high, ticks}, yAxis, nameOf);
}

/**
 * One key for each colour, so that folds share theirs.
 * @param {Plot[]} plots
 */
function forecastLegend(plots) {
  const lines = plots.flatMap(plot => forecastLines(plot, 0));
  const keys = ['ink', 'orange', 'blue'].map(tone => {
    const names = [...new Set(lines.filter(line => line.tone === tone).map(line => line.name))];
    const text = names.length > 2 ? `${names[0]} to ${names[names.length - 1]}` : names.join(', ');
    return text && legendKey(tone, text);
  });
  const band = plots.find(plot => plot.band)?.band ?? 'interval';
  const banded = lines.some(line => line.low?.some(isNumber));
  return html('div', {class: 'legend'}, ...keys, banded && legendKey('area', band));
}

/** @param {number} low @param {number} high */
function stepTicks(low, high) {
  return ticksBetween(low, high, niceStep(Math.max(1, (high - low) / 8)));
}

/**
 * Null if the curve has no points.
 * @param {Curve} curve @param {number} height
 */
function curveFigure(curve, height) {
  const stride = curve.stride || 1;
  const lines = [
    {name: 'training', tone: 'blue', from: stride, stride, values: curve.training ?? []},
    {name: 'validation', tone: 'orange', from: stride, stride, values: curve.validation ?? []},
  ].filter(line => line.values.some(isNumber));
  if (lines.length === 0) return null;
  const [low, high] = spanOf(lines);
  const [least, most] = rangeOf(lines);
  const log = least > 0 && most >= 10 * least;
  const xAxis = {low, high, ticks: stepTicks(low, high)};
  if (low === high) xAxis.ticks = [{at: low, label: String(low)}];
  const yAxis = (log ? logAxis : linearAxis)(least, most, Math.floor(height / 30));
  const scale = html('span', {class: 'muted'}, ` · loss by epoch${log ? ', log scale' : ''}`);
  const title = html('h3', {}, isolated(curve.name ?? 'net'), scale);
  const legend = html('div', {class: 'legend'}, ...lines.map(l => legendKey(l.tone, l.name)));
  const drawing = lineChart('Loss by epoch', height, lines, xAxis, yAxis, at => `epoch ${at}`);
  return html('figure', {}, html('figcaption', {class: 'bar'}, title, legend), drawing);
}

/**
 * Null if no curve has points.
 * @param {Curve[]} curves @param {number} height
 */
function curveFigures(curves, height) {
  const figures = html('div', {class: 'curves'}, ...curves.map(c => curveFigure(c, height)));
  return figures.hasChildNodes() ? figures : null;
}
