// Forecasts against their history.

/**
 * @typedef {object} Times Those of all plots.
 * @property {string[]} texts As the user's file has them.
 * @property {number[]} numbers For dates, milliseconds since 1970.
 * @property {boolean} dated
 */

/**
 * @typedef {object} Plot Step 0 is the first of `actual`.
 * @property {Value[]} actual
 * @property {Value[]} [filled] The same with its gaps filled in.
 * @property {Value[]} [medians] The sum of those, where the forecast ahead is the sum of means.
 * @property {boolean} [has_stopped]
 * @property {[number, number][]} [times] Its steps, as runs of the page's times: a start and a
 * count.
 * @property {number} [season] In steps.
 * @property {Forecast[]} [forecasts]
 * @property {string} [band] What lies between low and high.
 * @property {{name: string, values: Value[]}[]} [inputs] Known columns, from step 0.
 * @property {number} [unplanned] The first step ahead for which some known column was not given.
 */

/**
 * @typedef {object} Forecast
 * @property {string} name
 * @property {number} from The step of its first value.
 * @property {Value[]} values
 * @property {Value[]} [low]
 * @property {Value[]} [high]
 */

/** A plot with the names of its steps. */
class PlotView {
  /** @param {Plot} plot @param {Times=} times */
  constructor(plot, times) {
    this.plot = plot;
    this.names =
        (plot.times ?? []).flatMap(([from, count]) => times?.texts.slice(from, from + count) ?? []);
    this.ahead = plot.forecasts?.find(forecast => forecast.from >= plot.actual.length);
  }

  /** @param {number} step */
  nameOf(step) { return this.names[step] ?? `step ${step}`; }

  /**
   * The times of the forecast, or of as many steps that lie `lag` before those.
   * @param {Forecast} forecast
   */
  periodOf({from, values}, lag = 0) {
    const [first, last] = [from, from + values.length - 1].map(step => this.nameOf(step - lag));
    return first === last ? first : `${first} to ${last}`;
  }

  /**
   * From step `start` on.
   * @returns {Line[]}
   */
  lines(start = 0) {
    const {actual, filled, medians, forecasts} = this.plot;
    const lines = [
      {name: 'with gaps filled', tone: 'ink guess', from: 0, values: filled ?? []},
      {name: 'actual', tone: 'ink', from: 0, values: actual},
      ...(forecasts ?? []).map(own => {
        const name = own.name === 'held out' ? 'past forecast' : own.name;
        return {...own, name, tone: own === this.ahead ? 'blue' : 'orange'};
      }),
      {
        name: 'sum of medians',
        tone: 'blue guess',
        from: this.ahead?.from ?? 0,
        values: medians ?? []
      },
    ];
    return lines.map(line => cutLine({...line, stride: 1}, start))
        .filter(line => line.values.length > 0);
  }

  /**
   * Where a narrow plot starts, to give the forecasts room but keep a season before them.
   * @param {number} width
   */
  startAt(width) {
    const {actual, forecasts, season} = this.plot;
    const tried = this.ahead ?? forecasts?.[0];
    if (!tried) return 0;
    const steps = tried.values.length;
    const shown = Math.max((season ?? 1) + steps, 3 * steps, Math.round(width / 10));
    return Math.max(0, Math.min(tried.from, actual.length) - shown);
  }

  /**
   * Its labels count from the forecast's first step, in whole seasons or even parts of one.
   * @param {number} low @param {number} high @param {number} width
   * @returns {Axis}
   */
  timeAxis(low, high, width) {
    if (this.names.length === 0) return {low, high, ticks: stepTicks(low, high)};
    const room = 1.35 * LETTER_WIDTH * this.nameOf(low).length + 24;
    const least = Math.max(1, Math.ceil((high - low) * room / width));
    const season = this.plot.season ?? 1;
    let stride = least;
    while (stride % season !== 0 && season % stride !== 0) ++stride;
    if (stride > 2 * least) stride = least;
    const anchor = this.ahead?.from ?? Math.min(high, this.names.length - 1);
    const ticks = [];
    for (let at = low + (anchor - low) % stride; at <= high; at += stride) {
      ticks.push({at, label: this.nameOf(at)});
    }
    return {low, high, ticks};
  }

  /**
   * Tints the steps ahead.
   * @param {Frame} frame
   */
  shadeFuture({root, x, left, right, top, bottom}) {
    for (const [kind, step] of Object.entries(
             {future: this.ahead?.from, 'future unplanned': this.plot.unplanned})) {
      if (step === undefined) continue;
      const d = `M${Math.max(left, x(step - 0.5))} ${top}H${right + 6}V${bottom}H${
          Math.max(left, x(step - 0.5))}Z`;
      root.append(svg('path', {class: kind, d}));
    }
  }
}

/**
 * Without its points before `start`. Its stride is 1.
 * @param {Line} line @param {number} start
 * @returns {Line}
 */
function cutLine(line, start) {
  const cut = Math.max(0, start - line.from);
  const [values, low, high] =
      [line.values, line.low, line.high].map(list => list?.slice(cut) ?? []);
  return {...line, from: line.from + cut, values, low, high};
}

/**
 * The history and the forecasts and, `withInputs`, a strip below for each known column.
 * @param {PlotView} view @param {number} height @param {number} width About what it will get.
 */
function forecastCharts(view, height, width, withInputs = false) {
  const start = view.startAt(width);
  const lines = view.lines(start);
  if (lines.length === 0) return [caption('No values to plot.')];
  const inputs = (withInputs && view.plot.inputs || []).map(({name, values}) => {
    return cutLine({name, tone: 'green', from: 0, stride: 1, values}, start);
  });
  const [low, high] = spanOf(lines);
  const yAxis = linearAxis(...rangeOf(lines), Math.floor(height / 30));
  const strips = inputs.map(input => {
    const [least, most] = rangeOf([input]);
    const ticks = [...new Set([least, most])].map(
        at => ({at, label: formatTick(+at.toPrecision(3), Math.abs(at))}));
    return {low: least, high: most, ticks};
  });
  const nameOf = (/** @type {number} */ step) => view.nameOf(step);
  const left = Math.max(...[yAxis, ...strips].map(marginFor));
  const behind = (/** @type {Frame} */ frame) => view.shadeFuture(frame);
  const timeAxis = (/** @type {number} */ own) => view.timeAxis(low, high, own);
  const main = lineChart(
      'Forecasts and history', height, lines, timeAxis, yAxis, nameOf,
      {left, behind, unseen: inputs});
  return [
    main,
    ...inputs.flatMap((input, i) => {
      const shown = {...input, values: input.values.slice(0, high + 1 - input.from)};
      return [
        html('div', {class: 'input'}, isolated(input.name)),
        lineChart(
            input.name, 44, [shown], () => ({low, high, ticks: []}), strips[i], nameOf,
            {left, behind}),
      ];
    }),
  ];
}

/**
 * One key for each colour, so that folds share theirs.
 * @param {PlotView[]} views
 */
function forecastLegend(views) {
  const lines = views.flatMap(view => view.lines());
  const keys = ['ink', 'ink guess', 'orange', 'blue', 'blue guess'].map(tone => {
    const names = [...new Set(lines.filter(line => line.tone === tone).map(line => line.name))];
    const text = names.length > 2 ? `${names[0]} to ${names[names.length - 1]}` : names.join(', ');
    return text && legendKey(tone, text);
  });
  const banded = lines.find(line => line.low?.some(isNumber));
  const band = banded && legendKey(`area ${banded.tone}`, views[0].plot.band ?? 'interval');
  return html('div', {class: 'legend'}, ...keys, band);
}

/**
 * The forecasts as a table, from which they can be copied.
 * @param {PlotView} view
 */
function forecastTable(view) {
  const {actual, medians, band} = view.plot;
  const forecasts = view.ahead ? [view.ahead] : view.plot.forecasts ?? [];
  /** @type {[string, (forecast: Forecast, i: number) => Value|undefined][]} */
  const all = [
    ['actual', ({from}, i) => actual[from + i]],
    ['forecast', ({values}, i) => values[i]],
    [`${band}: low`, ({low}, i) => low?.[i]],
    ['high', ({high}, i) => high?.[i]],
    ['sum of medians', (_, i) => medians?.[i]],
  ];
  const steps = forecasts.flatMap(forecast => forecast.values.map((_, i) => ({forecast, i})));
  const columns =
      all.filter(([, valueAt]) => steps.some(({forecast, i}) => isNumber(valueAt(forecast, i))));
  const rows = steps.map(({forecast, i}) => {
    return [
      view.nameOf(forecast.from + i),
      ...columns.map(([, valueAt]) => formatAmount(valueAt(forecast, i)))
    ];
  });
  return textTable(
      ['time', ...columns.map(([name]) => name)], ['', ...columns.map(() => 'number')], rows);
}

/**
 * A plot with all that goes with it.
 * @param {PlotView} view @param {number} height
 */
function plotFigure(view, height, width = Math.min(innerWidth, 700)) {
  const {actual, has_stopped, unplanned, forecasts} = view.plot;
  const doubts = [];
  if (has_stopped) {
    const last = view.nameOf(actual.map(isNumber).lastIndexOf(true));
    doubts.push(`It has no values after ${last}, and is forecast as if it went on.`);
  }
  if (unplanned !== undefined) {
    doubts.push(
        `There is no full plan from ${view.nameOf(unplanned)} on. Where it lacks a known column, ` +
        'such as a price, this forecast supposes its usual recent value.');
  }
  const above = [...doubts.map(text => html('p', {class: 'doubt'}, text)), forecastLegend([view])];
  const charts = forecastCharts(view, height, width, true);
  const numbers = forecasts?.[0] && folded('Show the numbers', () => [forecastTable(view)]);
  return html('figure', {class: 'plot'}, ...above, ...charts, numbers);
}
