// The table of nets. Only one page of it is in the document.

/**
 * @typedef {object} Column
 * @property {string} name
 * @property {string} hint
 * @property {boolean} numeric
 * @property {boolean} ranks Whether the table opens in its order.
 * @property {(net: Net) => Child} show
 * @property {(sign: number) => (a: Net, b: Net) => number} order Ascending for a sign of 1.
 */

const PAGE_ROWS = 20;
const NATURAL = new Intl.Collator('en', {numeric: true});

/** @param {Net} net */
function idOf(net) { return String(net.cells[0] ?? ''); }

/** @param {Net} net */
function labelOf(net) { return net.label ?? idOf(net); }

/**
 * Missing cells come last either way.
 * @param {Cell|undefined} a @param {Cell|undefined} b @param {number} sign
 */
function compareCells(a, b, sign) {
  if (a == null || b == null) return Number(a == null) - Number(b == null);
  if (isNumber(a) && isNumber(b)) return sign * (a - b);
  return Number(isNumber(b)) - Number(isNumber(a)) || sign * NATURAL.compare(`${a}`, `${b}`);
}

/**
 * Failed nets count as worse than any other.
 * @param {'ratio'|'badness'} key
 * @returns {Column['order']}
 */
function orderBy(key) {
  const badness = (/** @type {Net} */ net) => net.failed ? Number.MAX_VALUE : net[key];
  return sign => (a, b) =>
             compareCells(badness(a), badness(b), sign) || compareCells(a[key], b[key], sign);
}

/** @param {Net} net */
function ratioBadge(net) {
  const tone = !isNumber(net.ratio) ? 'muted' : net.ratio < 1 ? 'better' : 'worse';
  return html('span', {class: tone}, formatRatio(net.ratio));
}

/**
 * What each of a net's cells is.
 * @param {Content} content
 */
function headingsOf(content) {
  const formats =
      {amount: formatAmount, percent: formatPercent, change: formatChange, '': formatCell};
  return (content.columns ?? ['id']).map(column => {
    /** @type {Heading} */
    const own =
        typeof column === 'string' ? {name: column, format: '', hint: '', listed: true} : column;
    return {...own, text: formats[own.format]};
  });
}

/**
 * The id, what ranks the nets if anything does, then the rest.
 * @param {Content} content @param {Net[]} nets
 */
function columnsOf(content, nets) {
  /** @type {Column[]} */
  const columns = headingsOf(content).flatMap(({name, hint, listed, text}, i) => {
    const numeric = i > 0 && nets.some(net => isNumber(net.cells[i]));
    const ranks = i === 1 && content.ranking !== undefined;
    /** @type {Column} */
    const column = {
      name,
      hint,
      numeric,
      ranks,
      show: net => numeric ? text(net.cells[i]) : clipped(i === 0 ? idOf(net) : text(net.cells[i])),
      order: ranks ? orderBy('badness') :
                     sign => (a, b) => compareCells(a.cells[i], b.cells[i], sign),
    };
    return listed ? [column] : [];
  });
  if (nets.some(net => isNumber(net.ratio))) {
    const ranks = content.ranking === undefined;
    const ratio = {
      name: 'ratio',
      hint: ratioLabel(content),
      numeric: true,
      ranks,
      show: ratioBadge,
      order: orderBy('ratio')
    };
    columns.splice(ranks ? 1 : columns.length, 0, ratio);
  }
  return columns;
}

class NetTable {
  /** @param {Content} content @param {Net[]} nets @param {(net: Net) => void} onSelect */
  constructor(content, nets, onSelect) {
    const worstFirst = orderBy(content.ranking === undefined ? 'ratio' : 'badness')(-1);
    this.nets = [...nets].sort((a, b) => worstFirst(a, b) || NATURAL.compare(idOf(a), idOf(b)));
    this.sorted = this.nets;
    this.matches = this.nets;
    this.selected = this.nets[0];
    this.page = 0;
    this.onSelect = onSelect;
    this.columns = columnsOf(content, nets);

    const prompt = `Filter by ${this.columns[0]?.name || 'id'}`;
    this.filter = html('input', {type: 'search', placeholder: prompt, 'aria-label': prompt});
    this.filter.oninput = () => {
      this.refresh();
      if (this.matches.length > 0 && !this.matches.includes(this.selected)) {
        this.select(this.matches[0]);
      }
    };
    this.headings = this.columns.map(column => this.heading(column));
    this.headings[this.columns.findIndex(c => c.ranks)]?.setAttribute('aria-sort', 'descending');
    this.body = html('tbody');
    this.position = html('span', {class: 'muted', role: 'status'});
    this.back = html('button', {class: 'back'}, 'Previous');
    this.next = html('button', {class: 'next'}, 'Next');
    this.back.onclick = () => this.turnTo(this.page - 1);
    this.next.onclick = () => this.turnTo(this.page + 1);

    const table = html('table', {}, html('thead', {}, html('tr', {}, ...this.headings)), this.body);
    const buttons = nets.length > PAGE_ROWS && html('span', {}, this.back, ' ', this.next);
    const meaning = nets.some(net => isNumber(net.ratio)) &&
        `Ratio: ${ratioLabel(content)}; below 1 is a lower error. `;
    const failures = nets.some(net => net.failed) && '▲ marks a failed net. ';
    const totals = nets.some(net => net.is_total) && '* marks a total over that column.';
    const title = html('h2', {}, content.step ? 'All series' : 'Nets');
    this.element = card(
        'nets', '', html('div', {class: 'bar'}, title, this.filter), caption(content.ranking),
        html('div', {class: 'scroll'}, table), html('div', {class: 'bar'}, this.position, buttons),
        caption(meaning, failures, totals));
  }

  /** @param {Column} column @returns {HTMLElement} */
  heading(column) {
    const button = html('button', {title: column.hint}, column.name);
    const cell = html('th', {scope: 'col', class: column.numeric ? 'number' : ''}, button);
    cell.onclick = () => {
      const was = cell.getAttribute('aria-sort');
      const descending = was ? was === 'ascending' : column.numeric;
      for (const other of this.headings) other.removeAttribute('aria-sort');
      cell.setAttribute('aria-sort', descending ? 'descending' : 'ascending');
      this.sorted = [...this.nets].sort(column.order(descending ? -1 : 1));
      this.refresh();
    };
    return cell;
  }

  /** @param {Net} net @param {boolean} tabStop */
  row(net, tabStop) {
    const cells =
        this.columns.map(c => html('td', c.numeric ? {class: 'number'} : {}, c.show(net)));
    const row = html('tr', {tabindex: tabStop ? 0 : -1}, ...cells);
    if (net.failed) row.className = 'failed';
    if (net === this.selected) row.setAttribute('aria-current', 'true');
    const move = (/** @type {number} */ by) => {
      this.select(this.matches[this.matches.indexOf(net) + by] ?? net);
      /** @type {HTMLElement} */ (this.body.querySelector('[aria-current]')).focus();
    };
    row.onclick = () => move(0);
    row.onkeydown = event => {
      const by = {Enter: 0, ' ': 0, ArrowUp: -1, ArrowDown: 1}[event.key];
      if (by === undefined) return;
      event.preventDefault();
      move(by);
    };
    return row;
  }

  refresh() {
    const wanted = this.filter.value.trim().toLowerCase();
    this.matches = this.sorted.filter(
        net => `${idOf(net)}\n${net.label ?? ''}`.toLowerCase().includes(wanted));
    this.turnTo(0);
  }

  /** @param {number} page */
  turnTo(page) {
    this.page = page;
    const first = page * PAGE_ROWS;
    const nets = this.matches.slice(first, first + PAGE_ROWS);
    const tabStop = nets.includes(this.selected) ? this.selected : nets[0];
    this.body.replaceChildren(...nets.map(net => this.row(net, net === tabStop)));
    const [from, to, all] = [first + 1, first + nets.length, this.matches.length].map(formatCell);
    this.position.textContent = nets.length > 0 ? `${from}–${to} of ${all}` : 'Nothing matches';
    this.back.disabled = page === 0;
    this.next.disabled = first + PAGE_ROWS >= this.matches.length;
  }

  /**
   * Turns to the net's page, dropping a filter that hides it.
   * @param {Net} net
   */
  select(net) {
    this.selected = net;
    if (!this.matches.includes(net)) {
      this.filter.value = '';
      this.matches = this.sorted;
    }
    this.turnTo(Math.floor(this.matches.indexOf(net) / PAGE_ROWS));
    this.onSelect(net);
  }
}
