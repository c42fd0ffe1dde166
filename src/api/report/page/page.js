// Lays out the report from the JSON that page.cpp embeds.

/** @typedef {number|null} Value Null where missing. */
/** @typedef {string|Value} Cell */

/**
 * @typedef {object} Content
 * @property {string} title
 * @property {{text: string, good: boolean|null}} [verdict]
 * @property {[string, Cell][]} [facts] Label and value.
 * @property {string[]} [warnings]
 * @property {Scores[]} [tables]
 * @property {Confusion[]} [confusions]
 * @property {string} [ratio_label] What each net's ratio is.
 * @property {string[]} [columns] Headings for each net's cells.
 * @property {Net[]} [nets] In any order.
 * @property {Curve[]} [curves] Of nets that all series share.
 */

/** @typedef {{title: string, head: string[], rows: Cell[][]}} Scores */

/**
 * @typedef {object} Confusion
 * @property {string} title
 * @property {string[]} classes
 * @property {[number, number, Value][]} cells Actual class, predicted class and count; sparse.
 */

/**
 * @typedef {object} Net
 * @property {Cell[]} cells The first is the id.
 * @property {Value} [ratio] Below 1 is better than the baseline.
 * @property {boolean} [failed] Sorts as the very worst.
 * @property {string} [note]
 * @property {Curve[]} [curves]
 * @property {Plot} [plot] Only for time series.
 */

/**
 * @typedef {object} Curve Point i is epoch (i + 1) * stride.
 * @property {string} name
 * @property {Value} stride
 * @property {Value[]} training
 * @property {Value[]} [validation]
 */

/**
 * @typedef {object} Plot Step 0 is the first of `actual`.
 * @property {Value[]} actual
 * @property {[number, string][]} [labels] Some steps, ascending, with their times.
 * @property {Forecast[]} [forecasts]
 * @property {string} [band] What lies between low and high.
 */

/**
 * @typedef {object} Forecast
 * @property {string} name
 * @property {number} from The step of its first value.
 * @property {Value[]} values
 * @property {Value[]} [low]
 * @property {Value[]} [high]
 */

const OPEN_WARNINGS = 3;

/** @param {Content} content */
function ratioLabel(content) { return content.ratio_label || 'error / baseline\'s'; }

/** @param {Content} content */
function pageHeader({title, verdict, facts}) {
  const mood = verdict?.good == null ? '' : verdict.good ? 'good' : 'bad';
  const brand = html('span', {class: 'muted'}, 'shoal report');
  const bar = html('div', {class: 'bar'}, html('h1', {}, title && isolated(title)), brand);
  const summary = verdict && html('p', {class: `verdict ${mood}`}, verdict.text);
  return html('header', {}, bar, summary, factList(facts ?? []));
}

/** @param {string[]} warnings */
function warningBox(warnings) {
  if (warnings.length === 0) return null;
  const list = (/** @type {string[]} */ texts) => {
    return fill(html('ul'), {}, texts.map(text => html('li', {}, text)));
  };
  const rest = warnings.slice(OPEN_WARNINGS);
  const summary = html('summary', {}, countOf(rest.length, 'more warning'));
  const more = rest.length > 0 && html('details', {}, summary, list(rest));
  const attributes = {class: 'warnings', 'aria-label': 'Warnings'};
  return html('section', attributes, list(warnings.slice(0, OPEN_WARNINGS)), more);
}

/** @param {Scores} scores */
function scoreCard({title, head, rows}) {
  const kinds = head.map((_, i) => rows.some(row => isNumber(row[i])) ? 'number' : 'words');
  const line = (/** @type {'th'|'td'} */ tag, /** @type {Cell[]} */ cells) => {
    const texts = cells.map(formatCell).map(text => text && isolated(text));
    return html('tr', {}, ...texts.map((text, i) => html(tag, {class: kinds[i] ?? ''}, text)));
  };
  const body = fill(html('tbody'), {}, rows.map(row => line('td', row)));
  const table = html('table', {}, html('thead', {}, line('th', head)), body);
  return card('scores', title, html('div', {class: 'scroll'}, table));
}

/**
 * Small plots of the best, median and worst series, or the first few if none is scored.
 * @param {Net[]} nets
 */
function samplesCard(nets) {
  const plotted = nets.filter(net => net.plot);
  const scored = plotted.filter(net => isNumber(net.ratio));
  scored.sort((a, b) => Number(a.ratio) - Number(b.ratio));
  const ranks = new Map();
  if (scored.length > 1) {
    ranks.set(scored[0], 'Best').set(scored[scored.length >> 1], 'Median');
    ranks.set(scored[scored.length - 1], 'Worst');
  }
  /** @type {Net[]} */
  const samples = ranks.size > 0 ? [...ranks.keys()] : plotted.slice(0, 3);
  if (samples.length === 0) return null;
  const plots = samples.flatMap(net => net.plot ?? []);
  const figures = samples.map((net, i) => {
    const rank = ranks.has(net) && html('span', {class: 'muted'}, ranks.get(net));
    const link = html('a', {href: fragmentOf(net)}, clipped(idOf(net)));
    link.onclick = () => document.querySelector('.browser')?.scrollIntoView();
    const ratio = isNumber(net.ratio) && html('span', {class: 'end'}, 'ratio ', ratioBadge(net));
    const drawing = forecastChart(plots[i], 170, recentStart(plots[i]));
    return html('figure', {}, html('figcaption', {}, rank, link, ratio), drawing);
  });
  const bar = html('div', {class: 'bar'}, html('h2', {}, 'Forecasts'), forecastLegend(plots));
  return card('samples', '', bar, html('div', {class: 'figures'}, ...figures));
}

/** @param {Content} content @param {Net} net @param {boolean} alone The report's only net. */
function netDetail(content, net, alone) {
  const named = !alone || idOf(net) !== '';
  /** @type {[string, Cell][]} */
  const facts = (content.columns ?? []).slice(1).map((name, i) => [name, net.cells[i + 1]]);
  if (isNumber(net.ratio)) facts.unshift([ratioLabel(content), formatRatio(net.ratio)]);
  const title = html('h2', {}, isolated(named ? idOf(net) : 'The net'));
  const note = net.note && html('p', {class: net.failed ? 'note worse' : 'note'}, net.note);
  const plot =
      net.plot && html('figure', {}, forecastLegend([net.plot]), forecastChart(net.plot, 260));
  const curves = curveFigures(net.curves ?? [], plot ? 170 : 240);
  const nothing = !plot && !curves && caption('No learning curve was recorded.');
  return html('div', {}, title, note, factList(facts), plot, curves, nothing);
}

/** @param {Net} net */
function fragmentOf(net) { return `#id=${encodeURIComponent(idOf(net))}`; }

/**
 * The table beside the selected net, which the address names.
 * @param {Content} content @param {Net[]} nets
 */
function netBrowser(content, nets) {
  const detail = card('detail', '');
  const element = html('div', {class: 'browser'});
  const table = new NetTable(content, nets, net => {
    detail.replaceChildren(netDetail(content, net, false));
    if (!element.isConnected) return;
    paintCharts(detail);
    history.replaceState(null, '', fragmentOf(net));
  });
  const follow = () => {
    const id = new URLSearchParams(location.hash.slice(1).replace(/\+/g, '%2B')).get('id');
    table.select(table.nets.find(net => idOf(net) === id) ?? table.selected);
  };
  follow();
  addEventListener('hashchange', follow);
  return fill(element, {}, [table.element, detail]);
}

/** @param {Content} content */
function showReport(content) {
  const nets = content.nets ?? [];
  const only = nets.length === 1 && card('detail', '', netDetail(content, nets[0], true));
  const lead = only ? nets[0].plot && only : samplesCard(nets);
  const scores =
      [...(content.tables ?? []).map(scoreCard), histogramCard(nets, ratioLabel(content))];
  const shared = curveFigures(content.curves ?? [], 180);
  const sections = [
    pageHeader(content),
    warningBox(content.warnings ?? []),
    lead,
    html('div', {class: 'cards'}, ...scores, ...(content.confusions ?? []).map(confusionCard)),
    nets.length > 1 ? netBrowser(content, nets) : !lead && only,
    shared && card('shared', 'Learning curves of the shared nets', shared),
  ];
  document.title = content.title || document.title;
  document.body.append(html('main', {}, ...sections));
  paintCharts(document.body);
  addEventListener('resize', () => paintCharts(document.body));
  if (location.hash.startsWith('#id=')) document.querySelector('.browser')?.scrollIntoView();
}

showReport(JSON.parse(document.getElementById('content')?.textContent ?? '{}'));
