// Learning curves.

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
  const drawing =
      lineChart('Loss by epoch', height, lines, () => xAxis, yAxis, at => `epoch ${at}`);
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
