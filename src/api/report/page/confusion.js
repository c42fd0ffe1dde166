// Confusion matrices.

const MOST_CLASSES = 20;

/**
 * All classes, or those of the commonest mistakes, in their own order.
 * @param {Confusion} matrix
 */
function shownClasses({classes, cells}) {
  if (classes.length <= MOST_CLASSES) return [...classes.keys()];
  const isRight = (/** @type {Value[]} */ cell) => Number(cell[0] === cell[1]);
  const ranked = [...cells].sort((a, b) => isRight(a) - isRight(b) || (b[2] ?? 0) - (a[2] ?? 0));
  const chosen = new Set(ranked.flatMap(([truth, answer]) => [truth, answer]));
  return [...chosen].slice(0, MOST_CLASSES).sort((a, b) => a - b);
}

/** @param {number} count @param {number} total @param {boolean} right @param {string} meaning */
function confusionCell(count, total, right, meaning) {
  if (count === 0) return html('td', {class: 'muted'}, '·');
  const style = `--heat: ${(0.06 + 0.54 * Math.sqrt(count / total)).toFixed(2)}`;
  const title = `${meaning}: ${formatCell(count)} of ${formatCell(total)}`;
  return html('td', {class: right ? 'right' : 'wrong', style, title}, formatCell(count));
}

/** @param {Confusion} matrix */
function confusionCard(matrix) {
  const shown = shownClasses(matrix);
  const partial = shown.length < matrix.classes.length;
  const names = shown.map(index => matrix.classes[index]);
  const answers = partial ? [...names, '(others)'] : names;
  const place = new Map(shown.map((index, i) => [index, i]));
  const counts = shown.map(() => answers.map(() => 0));
  for (const [truth, answer, count] of matrix.cells) {
    const row = place.get(truth);
    if (row !== undefined) counts[row][place.get(answer) ?? shown.length] += count ?? 0;
  }

  const rows = counts.map((row, i) => {
    const total = row.reduce((sum, count) => sum + count, 0);
    const cells = row.map((count, j) => {
      return confusionCell(count, total, i === j, `actual ${names[i]}, predicted ${answers[j]}`);
    });
    const side = i === 0 &&
        html('th', {class: 'side upright', rowspan: shown.length}, html('span', {}, 'actual'));
    const name = html('th', {scope: 'row'}, clipped(names[i]));
    const recall = html('td', {class: 'recall'}, formatShare(row[i], total));
    return html('tr', {}, side, name, ...cells, recall);
  });
  const crowded = answers.length * Math.max(...answers.map(name => name.length)) > 60;
  const heading = {scope: 'col', class: crowded ? 'upright' : ''};
  const headings = answers.map(name => html('th', heading, clipped(name)));
  const corner = html('td', {colspan: 2, rowspan: 2});
  const above = html('th', {class: 'side', colspan: answers.length}, 'predicted');
  const recall = html('th', {scope: 'col', class: 'recall'}, 'recall');
  const head =
      html('thead', {}, html('tr', {}, corner, above), html('tr', {}, ...headings, recall));
  const table = html('table', {}, head, html('tbody', {}, ...rows));
  const choice = partial &&
      `Showing the ${shown.length} most confused of ${formatCell(matrix.classes.length)} classes. `;
  const note = caption(choice, 'Shade is the share of the actual class.');
  const title = matrix.title ? `Confusion matrix: ${matrix.title}` : 'Confusion matrix';
  return card('confusion', title, html('div', {class: 'scroll'}, table), note);
}
