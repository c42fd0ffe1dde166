// Builds elements. Strings always become text nodes, never markup.

/** @typedef {Node|string|null|undefined|false} Child */
/** @typedef {Record<string, string|number>} Attributes */

/**
 * @template {Element} T
 * @param {T} node @param {Attributes} attributes @param {Child[]} children
 * @returns {T}
 */
function fill(node, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, String(value));
  for (const child of children) {
    if (child) node.append(child);
  }
  return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

/**
 * The user's text, whose direction must not disturb its neighbours.
 * @param {string} text
 */
function isolated(text) {
  return text === '' ? html('span', {class: 'muted'}, '(empty)') : html('bdi', {}, text);
}

/**
 * As `isolated`, cut to one line, with the whole in a tooltip.
 * @param {string} text
 */
function clipped(text) {
  return html('span', {class: 'clipped', dir: 'auto', title: text}, text || isolated(text));
}

/** @param {string} kind @param {string} title @param {Child[]} children */
function card(kind, title, ...children) {
  const heading = html('h2', {}, title && isolated(title));
  return html('section', {class: `card ${kind}`}, title && heading, ...children);
}

/** @param {Child[]} children */
function caption(...children) { return html('p', {class: 'caption'}, ...children); }

/**
 * @param {string[]} head @param {string[]} kinds A class for each column. @param {string[][]} rows
 */
function textTable(head, kinds, rows) {
  const line = (/** @type {'th'|'td'} */ tag, /** @type {string[]} */ texts) => {
    const cells =
        texts.map((text, i) => html(tag, {class: kinds[i] ?? ''}, text && isolated(text)));
    return html('tr', {}, ...cells);
  };
  const body = fill(html('tbody'), {}, rows.map(row => line('td', row)));
  const table = html('table', {}, html('thead', {}, line('th', head)), body);
  return html('div', {class: 'scroll plain'}, table);
}

/** @param {[string, Cell][]} facts */
function factList(facts) {
  const items = facts.map(([label, value]) => {
    const text = isolated(formatCell(value));
    return html('div', {}, html('dt', {}, label), html('dd', {}, text));
  });
  return html('dl', {class: 'facts'}, ...items);
}
