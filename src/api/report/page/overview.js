// What a forecaster's page opens on: the total, and the largest series.

/**
 * @typedef {object} Overview Of one target.
 * @property {string} target
 * @property {boolean} adds_up Whether a sum of its values means something.
 * @property {boolean} [is_total] Or else it is of the only series.
 * @property {Plot} [plot] None if the series have no total.
 * @property {number} [net] The place among the nets of what is plotted, unless that is a sum.
 * @property {boolean} [of_means] Whether that sum adds means, or else medians.
 * @property {Outlook} [outlook]
 * @property {Value} [miss] In percent of the actual values, as is the bias.
 * @property {Value} [bias]
 * @property {string[]} notes
 * @property {Ranking[]} rankings
 */

/**
 * @typedef {object} Outlook A forecast over all its steps.
 * @property {number} steps
 * @property {Value} sum
 * @property {number} lag How many steps earlier lie those that it is compared with.
 * @property {Value} before Their sum.
 * @property {Value} change In percent.
 */

/**
 * @typedef {object} Ranking The largest of some series.
 * @property {string} kind
 * @property {number} count Of them all.
 * @property {number[]} nets Places among the nets.
 * @property {Value[]} shares In percent of the total.
 */

/**
 * The few numbers that a reader came for.
 * @param {Overview} overview @param {PlotView} view @param {string} step
 */
function headlines({adds_up, outlook, miss, bias}, view, step) {
  /** @type {string[][]} */
  const items = [];
  if (outlook && view.ahead) {
    const {steps, sum, lag, before, change} = outlook;
    const scale = adds_up ? 1 : steps;
    const each =
        adds_up ? `in all; ${formatAmount(Number(sum) / steps)} per ${step}` : 'on average';
    items.push([
      `Forecast for ${view.periodOf(view.ahead)}`, formatAmount(Number(sum) / scale),
      steps > 1 ? each : ''
    ]);
    if (isNumber(before)) {
      const {actual, filled} = view.plot;
      const first = view.ahead.from - lag;
      const guessed =
          filled?.slice(first, first + steps).some((value, i) => value !== actual[first + i]);
      const [earlier, caveat] = [formatAmount(before / scale), guessed ? 'with gaps filled' : ''];
      const values = isNumber(change) ? [formatChange(change), `from ${earlier} ${caveat}`] :
                                        [earlier, caveat];
      items.push([`Against ${view.periodOf(view.ahead, lag)}`, ...values]);
    }
  }
  if (isNumber(miss) && isNumber(bias)) {
    const lean = Math.abs(bias) < 0.05 ?
        'with no lean' :
        `they ran ${formatPercent(Math.abs(bias))} ${bias > 0 ? 'high' : 'low'} overall`;
    items.push(['Miss of its past forecasts', formatPercent(miss), lean]);
  }
  const elements = items.map(([label, ...values]) => {
    return html('div', {}, html('dt', {}, label), ...values.map(value => html('dd', {}, value)));
  });
  return items.length > 0 && html('dl', {class: 'headlines'}, ...elements);
}

/**
 * Null if the series have no total.
 * @param {Content} content @param {Overview} overview
 */
function leadCard(content, overview) {
  if (!overview.plot) return null;
  const view = new PlotView(overview.plot, content.times);
  const net = content.nets?.[overview.net ?? -1];
  const title = overview.is_total || !net ? `Total ${overview.target}` : labelOf(net);
  const note = net?.note && html('p', {class: net.failed ? 'worse' : ''}, net.note);
  const figure = plotFigure(view, innerWidth < 600 ? 200 : 260, innerWidth);
  return card(
      'lead', title, headlines(overview, view, content.step ?? 'step'), note, figure,
      caption(overview.notes.join(' ')));
}

/**
 * @param {Content} content @param {Overview} overview @param {(net: Net) => Element} linkTo
 */
function rankingCards(content, overview, linkTo) {
  const headings = headingsOf(content);
  return overview.rankings.map(({kind, count, nets, shares}) => {
    const shown = nets.flatMap((place, i) => {
      const net = content.nets?.[place];
      return net?.plot ? [{net, view: new PlotView(net.plot, content.times), share: shares[i]}] :
                         [];
    });
    const figures = shown.map(({net, view, share}) => {
      const facts = ['forecast', 'change', 'miss'].flatMap(name => {
        const i = headings.findIndex((heading, place) => place > 0 && heading.name === name);
        return isNumber(net.cells[i]) ? [`${name} ${headings[i].text(net.cells[i])}`] : [];
      });
      // Its share is that of its mean, which a median may be far below.
      if (overview.plot?.medians && isNumber(share)) {
        const mean = formatAmount(share / 100 * Number(overview.outlook?.sum));
        facts[0] = `${facts[0]} (mean ${mean})`;
      }
      const part =
          isNumber(share) && html('span', {class: 'end'}, `${formatPercent(share)} of the total`);
      return html(
          'figure', {}, html('figcaption', {}, linkTo(net), part), caption(facts.join(' · ')),
          ...forecastCharts(view, 150, 360));
    });
    const which = nets.length < count ?
        `The ${nets.length} largest of ${formatCell(count)} ${kind}` :
        `The ${kind}, largest first`;
    const title =
        html('h2', {}, which, content.overviews?.length === 1 ? null : `: ${overview.target}`);
    const bar = html('div', {class: 'bar'}, title, forecastLegend(shown.map(one => one.view)));
    const why = !overview.plot && caption(overview.notes.join(' '));
    return card('largest', '', bar, html('div', {class: 'figures'}, ...figures), why);
  });
}
