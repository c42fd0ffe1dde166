// The table of nets. Only one page of it is in the document.

/**
 * @typedef {object} Column
 * @property {string} name
 * @property {boolean} numeric
 * @property {(net: Net) => Child} show
 * @property {(sign: number) => (a: Net, b: Net) => number} order Ascending for a sign of 1.
 */

const PAGE_ROWS = 20;
const NATURAL = new Intl.Collator('en', {numeric: true});

/** @param {Net} net */
function idOf(net) { return String(net.cells[0] ?? ''); }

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
 * Failed nets count as worse than any ratio.
 * @param {number} sign
 * @returns {(a: Net, b: Net) => number}
 */
function ratioOrder(sign) {
  const badness = (/** @type {Net} */ net) => net.failed ? Number.MAX_VALUE : net.ratio;
  return (a, b) =>
             compareCells(badness(a), badness(b), sign) || compareCells(a.ratio, b.ratio, sign);
}

/** @param {Net} net */
function ratioBadge(net) {
  const tone = !isNumber(net.ratio) ? 'muted' : net.ratio < 1 ? 'better' : 'worse';
  return html('span', {class: tone}, formatRatio(net.ratio));
}

/**
 * The id, the ratio if any net has one, then the rest.
 * @param {Content} content @param {Net[]} nets
 */
function columnsOf(content, nets) {
  /** @type {Column[]} */
  const columns = (content.columns ?? ['id']).map((name, i) => {
    const numeric = i > 0 && nets.some(net => isNumber(net.cells[i]));
    const text = (/** @type {Net} */ net) => i === 0 ? idOf(net) : formatCell(net.cells[i]);
    return {
      name,
      numeric,
      show: net => numeric ? text(net) : clipped(text(net)),
      order: sign => (a, b) => compareCells(a.cells[i], b.cells[i], sign),
    };
  });
  if (nets.some(net => isNumber(net.ratio))) {
    columns.splice(1, 0, {name: 'ratio', numeric: true, show: ratioBadge, order: ratioOrder});
  }
  return columns;
}

class NetTable {
  /** @param {Content} content @param {Net[]} nets @param {(net: Net) => void} onSelect */
  constructor(content, nets, onSelect) {
    const worstFirst = ratioOrder(-1);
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
    const ratio = this.columns.findIndex(column => column.order === ratioOrder);
    this.headings[ratio]?.setAttribute('aria-sort', 'descending');
    this.body = html('tbody');
    this.position = html('span', {class: 'muted', role: 'status'});
    this.back = html('button', {class: 'back'}, 'Previous');
    this.next = html('button', {class: 'next'}, 'Next');
    this.back.onclick = () => this.turnTo(this.page - 1);
    this.next.onclick = () => this.turnTo(this.page + 1);

    const table = html('table', {}, html('thead', {}, html('tr', {}, ...this.headings)), this.body);
    const buttons = nets.length > PAGE_ROWS && html('span', {}, this.back, ' ', this.next);
    const meaning = ratio >= 0 && `Ratio: ${ratioLabel(content)}; below 1 is a lower error. `;
    const failures = nets.some(net => net.failed) && '▲ marks a failed net.';
    this.element = card(
        'nets', '', html('div', {class: 'bar'}, html('h2', {}, 'Nets'), this.filter),
        html('div', {class: 'scroll'}, table), html('div', {class: 'bar'}, this.position, buttons),
        caption(meaning, failures));
  }

  /** @param {Column} column @returns {HTMLElement} */
  heading(column) {
    const button = html('button', {}, column.name);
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
    this.matches = this.sorted.filter(net => idOf(net).toLowerCase().includes(wanted));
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
