// The spread of the nets' ratios to their baselines.

/**
 * Bins that cover 1 and the bulk of `ratios`, which are sorted. Outliers go to one more bin at
 * either end.
 * @param {number[]} ratios
 */
function binRatios(ratios) {
  const quantile = (/** @type {number} */ q) => ratios[Math.round(q * (ratios.length - 1))];
  const reach = Math.max(3 * (quantile(0.75) - quantile(0.25)), 0.5);
  const bulk = ratios.filter(r => r >= quantile(0.25) - reach && r <= quantile(0.75) + reach);
  const [least, most] = extent([0.9, 1.1, bulk[0], bulk[bulk.length - 1]]);
  const step = niceStep((most - least) / Math.min(16 + Math.sqrt(ratios.length), 50));
  const indexOf = (/** @type {number} */ ratio) => Math.floor(ratio / step + 1e-9);
  const [first, last] = [indexOf(least) - 1, indexOf(most) + 1];
  const bins = Array.from({length: last - first + 1}, (_, i) => {
    const [from, to] = [(first + i) * step, (first + i + 1) * step];
    const name = `${formatTick(from, most)} to ${formatTick(to, most)}`;
    return {from, to, name, open: i === 0 || first + i === last, all: 0, won: 0};
  });
  for (const ratio of ratios) {
    const bin = bins[Math.max(first, Math.min(indexOf(ratio), last)) - first];
    bin.all += 1;
    if (ratio < 1) bin.won += 1;
  }
  const [under, over] = [bins[0], bins[bins.length - 1]];
  under.name = `below ${formatTick(under.to, most)}`;
  over.name = `${formatTick(over.from, most)} or more`;
  const ends = Object.entries({first: under, last: over}).filter(([, bin]) => bin.all > 0);
  return {
    bins: bins.filter(bin => bin.all > 0 || !bin.open),
    outliers: ends.map(([end, bin]) => ` The ${end} bar holds all that are ${bin.name}.`).join(''),
  };
}

/**
 * Null if too few nets have a ratio.
 * @param {Net[]} nets @param {string} label
 */
function histogramCard(nets, label) {
  const ratios = nets.filter(net => !net.is_total)
                     .map(net => net.ratio)
                     .filter(isNumber)
                     .sort((a, b) => a - b);
  if (ratios.length < 5) return null;
  const {bins, outliers} = binRatios(ratios);
  const [low, high] = [bins[0].from, bins[bins.length - 1].to];
  const xAxis = {low, high, ticks: ticksBetween(low, high, niceStep((high - low) / 10))};
  const tallest = 1.2 * Math.max(...bins.map(bin => bin.all));
  const ticks = ticksBetween(0, tallest, niceStep(Math.max(1, tallest / 5)));
  const yAxis = {low: 0, high: tallest, ticks};
  const height = 160;

  const drawing = chart(`Histogram of ${label}`, height, width => {
    const {root, x, y, top, bottom} = drawFrame(width, height, xAxis, yAxis);
    for (const bin of bins) {
      const bar = (/** @type {string} */ tone, /** @type {number} */ count) => {
        const rise = Math.min(y(count), bottom - 2);
        const d = `M${x(bin.from) + 0.5} ${bottom}V${rise}H${x(bin.to) - 0.5}V${bottom}Z`;
        return count > 0 && svg('path', {class: `bin ${tone}`, d});
      };
      const tip = svg('title', {}, `${bin.name}: ${formatCell(bin.all)}`);
      const lost = bin.all > bin.won && bar('orange', bin.all);
      root.append(svg('g', {opacity: bin.open ? 0.5 : 1}, tip, lost, bar('blue', bin.won)));
    }
    const [dx, anchor] = along(xAxis, 1) < 0.7 ? [6, 'start'] : [-6, 'end'];
    root.append(svg('path', {class: 'mark', d: `M${x(1)} ${top - 6}V${bottom}`}));
    root.append(svg('text', {x: x(1), dx, y: top + 4, 'text-anchor': anchor}, '1 = baseline'));
    return [root];
  });

  const won = ratios.filter(ratio => ratio < 1).length;
  const median = (ratios[(ratios.length - 1) >> 1] + ratios[ratios.length >> 1]) / 2;
  const summary = `${formatCell(won)} of ${formatCell(ratios.length)} are below 1, a lower ` +
      `error than the baseline's. The median is ${formatRatio(median)}.`;
  return card('histogram', `Spread of ${label}`, drawing, caption(summary, outliers));
}
