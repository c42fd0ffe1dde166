// Lays out the report from the JSON that page.cpp embeds.

/** @typedef {number|null} Value Null where missing. */
/** @typedef {string|Value} Cell */

/**
 * @typedef {object} Content
 * @property {string} title
 * @property {{text: string, plain?: string, good: boolean|null}} [verdict]
 * @property {[string, Cell][]} [facts] Label and value.
 * @property {[string, Cell][]} [method] Those that only a modeller wants.
 * @property {string} [notice] What the page lacks.
 * @property {string[]} [warnings]
 * @property {Scores[]} [tables]
 * @property {Confusion[]} [confusions]
 * @property {string} [ratio_label] What each net's ratio is.
 * @property {string} [step] Such as "week". Only a page about forecasts has it.
 * @property {string} [ranking] Says how the second column ranks the nets. Else their ratios do.
 * @property {(string|Heading)[]} [columns] For each net's cells.
 * @property {Net[]} [nets] In any order.
 * @property {Curve[]} [curves] Of nets that all series share.
 * @property {Overview[]} [overviews] One for each target that has plots.
 * @property {Times} [times]
 * @property {Influences[]} [influences]
 */

/**
 * @typedef {object} Heading
 * @property {string} name
 * @property {'amount'|'percent'|'change'|''} format
 * @property {string} hint
 * @property {boolean} listed Or else only the selected net shows it.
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
 * @property {string} [label] The id in words, where it has several columns.
 * @property {Value} [ratio] Below 1 is better than the baseline.
 * @property {Value} [badness] In the order of the column that ranks.
 * @property {boolean} [is_total] Of other nets' series.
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

const OPEN_WARNINGS = 3;
const GLOSSARY = [
  ['MAE', 'the mean miss'],
  ['RMSE', 'the same, where large misses count for more'],
  ['WAPE %', 'the misses as a share of the actual values'],
  ['bias', 'forecast minus actual'],
  ['sMAPE %', 'the mean percentage miss'],
  ['MASE', 'the miss as a share of the usual change in the history'],
];

/** @param {Content} content */
function ratioLabel(content) { return content.ratio_label || 'error / baseline\'s'; }

/** @param {Content} content */
function pageHeader({title, verdict, facts}) {
  const mood = verdict?.good == null ? '' : verdict.good ? 'good' : 'bad';
  const brand = html('span', {class: 'muted'}, 'shoal report');
  const bar = html('div', {class: 'bar'}, html('h1', {}, title && isolated(title)), brand);
  // The plain words give sizes, and cannot say that a lead is in doubt.
  const texts = [verdict?.plain, !(verdict?.plain && verdict.good) && verdict?.text];
  const summary = verdict && html('p', {class: `verdict ${mood}`}, texts.filter(Boolean).join(' '));
  return html('header', {}, bar, summary, factList(facts ?? []));
}

/**
 * A long list of examples is shown only when it is asked for.
 * @param {string} text
 */
function warningItem(text) {
  const examples = /\('.{60,}?\)(?=;|$)/.exec(text);
  if (!examples) return html('li', {}, text);
  const button = html('button', {}, 'which?');
  button.onclick = () => button.replaceWith(examples[0]);
  return html(
      'li', {}, text.slice(0, examples.index), button,
      text.slice(examples.index + examples[0].length));
}

/** @param {string[]} warnings */
function warningBox(warnings) {
  if (warnings.length === 0) return null;
  const list = (/** @type {string[]} */ texts) => {
    return fill(html('ul'), {}, texts.map(warningItem));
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
  const terms = GLOSSARY.filter(([term]) => rows.some(row => row[1] === term));
  const meanings = terms.map(([term, meaning]) => `${term.replace(' %', '')}: ${meaning}. `);
  return card(
      'scores', title, textTable(head, kinds, rows.map(row => row.map(formatCell))),
      caption(...head[1] === 'metric' ? meanings : []));
}

/** @param {Content} content @param {Net} net @param {boolean} alone The report's only net. */
function netDetail(content, net, alone) {
  /** @type {[string, Cell][]} */
  const facts = headingsOf(content).map(({name, text}, i) => [name, text(net.cells[i])]);
  facts.shift();
  if (isNumber(net.ratio)) {
    facts.splice(
        content.ranking ? facts.length - 1 : 0, 0, [ratioLabel(content), formatRatio(net.ratio)]);
  }
  const title = html('h2', {}, isolated(!alone || idOf(net) !== '' ? labelOf(net) : 'The net'));
  const note = net.note && html('p', {class: net.failed ? 'note worse' : 'note'}, net.note);
  const plot = net.plot && plotFigure(new PlotView(net.plot, content.times), 260);
  const curves = curveFigures(net.curves ?? [], plot ? 170 : 240);
  const unplotted = !plot && content.overviews?.length ?
      caption('It has no plot here. If the data has its rows, shoal report --id draws it.') :
      null;
  const nothing = !content.step && !plot && !curves && caption('No learning curve was recorded.');
  return html(
      'div', {}, title, note, plot, unplotted, factList(facts),
      content.step && curves ? folded('Learning curves', () => [curves]) : curves, nothing);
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
    // A page that a notebook has embedded has no address of its own.
    if (location.protocol !== 'about:') history.replaceState(null, '', fragmentOf(net));
  });
  const follow = () => {
    const id = new URLSearchParams(location.hash.slice(1).replace(/\+/g, '%2B')).get('id');
    table.select(table.nets.find(net => idOf(net) === id) ?? table.selected);
  };
  follow();
  addEventListener('hashchange', follow);
  const linkTo = (/** @type {Net} */ net) => {
    const link = html('a', {href: fragmentOf(net)}, clipped(labelOf(net)));
    link.onclick = event => {
      event.preventDefault();
      table.select(net);
      detail.scrollIntoView({block: 'nearest'});
    };
    return link;
  };
  return {element: fill(element, {}, [table.element, detail]), linkTo};
}

/**
 * The scores and what else a modeller wants.
 * @param {Content} content
 */
function scoreCards(content) {
  const cards = [
    ...(content.tables ?? []).map(scoreCard),
    histogramCard(content.nets ?? [], ratioLabel(content)),
    ...(content.confusions ?? []).map(confusionCard),
  ];
  return html('div', {class: 'cards'}, ...cards);
}

/**
 * A forecaster's page begins with the forecasts, and any other with the scores.
 * @param {Content} content
 */
function sectionsOf(content) {
  const nets = content.nets ?? [];
  const overviews = content.overviews ?? [];
  const browser = nets.length > 1 ? netBrowser(content, nets) : null;
  const only = nets.length === 1 && overviews.length === 0 &&
      card('detail', '', netDetail(content, nets[0], true));
  const warnings = warningBox([content.notice ?? [], content.warnings ?? []].flat());
  const influences = influenceCard(content.influences ?? []);
  if (!content.step) return [warnings, scoreCards(content), influences, browser?.element, only];

  const leads = overviews.map(overview => leadCard(content, overview));
  const largest =
      overviews.flatMap(overview => browser ? rankingCards(content, overview, browser.linkTo) : []);
  const own = nets.length === 1 && !only ? nets[0].curves ?? [] : [];
  const curves = curveFigures([...own, ...content.curves ?? []], 180);
  const verdict =
      content.verdict?.plain && content.verdict.good && html('p', {}, content.verdict.text);
  const method = card('shared', '', factList(content.method ?? []), curves);
  return [
    leads[0],
    warnings,
    ...leads.slice(1),
    ...largest,
    influences,
    browser?.element,
    only,
    html('h2', {class: 'part'}, 'Accuracy in detail'),
    verdict,
    scoreCards(content),
    folded('How it was trained', () => [method]),
  ];
}

/** @param {Content} content */
function showReport(content) {
  document.title = content.title || document.title;
  document.body.append(html('main', {}, pageHeader(content), ...sectionsOf(content)));
  paintCharts(document.body);
  addEventListener('resize', () => paintCharts(document.body));
  if (location.hash.startsWith('#id=')) document.querySelector('.browser')?.scrollIntoView();
}

showReport(JSON.parse(document.getElementById('content')?.textContent ?? '{}'));
