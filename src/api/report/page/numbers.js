// Writes numbers for people, and chooses axes.

/** @typedef {{at: number, label: string}} Tick */
/** @typedef {{low: number, high: number, ticks: Tick[], log?: boolean}} Axis */

const WHOLE = new Intl.NumberFormat('en-US', {maximumFractionDigits: 0});

/** @param {unknown} value @returns {value is number} */
function isNumber(value) { return Number.isFinite(value); }

/** @param {number} value @param {number} decimals */
function scientific(value, decimals) {
  return value.toExponential(decimals).replace(/\.?0*e\+?/, 'e');
}

/**
 * Numbers get four significant digits, or all their whole digits.
 * @param {Cell=} cell
 */
function formatCell(cell) {
  if (!isNumber(cell)) return String(cell ?? '–');
  const size = Math.abs(cell);
  if (size === 0) return '0';
  if (size >= 1e12 || size < 1e-4) return scientific(cell, 3);
  return size >= 999.95 || Number.isInteger(cell) ? WHOLE.format(cell) : cell.toPrecision(4);
}

/**
 * An amount to plan with: whole from 100 on, and with at most two decimals from 0.1 on.
 * @param {Cell=} cell
 */
function formatAmount(cell) {
  if (!isNumber(cell) || Math.abs(cell) >= 1e12 || Number.isInteger(cell)) return formatCell(cell);
  const size = Math.abs(cell);
  if (size >= 99.95) return WHOLE.format(cell);
  return size >= 0.1 ? cell.toFixed(size >= 10 ? 1 : 2) :
      size < 1e-4    ? scientific(cell, 1) :
                       cell.toPrecision(2);
}

/** @param {Cell=} cell In percent. */
function formatPercent(cell) {
  if (!isNumber(cell)) return formatCell(cell);
  if (Math.abs(cell) >= 99.95) return `${formatAmount(cell)}%`;
  return `${(Math.abs(cell) < 0.05 ? 0 : cell).toFixed(1)}%`;
}

/** @param {Cell=} cell In percent. */
function formatChange(cell) {
  return (isNumber(cell) && cell >= 0.05 ? '+' : '') + formatPercent(cell);
}

/** @param {Value=} ratio */
function formatRatio(ratio) {
  return isNumber(ratio) && Math.abs(ratio) < 10 ? ratio.toFixed(3) : formatCell(ratio);
}

/**
 * Never rounds to none or all.
 * @param {number} part @param {number} whole
 */
function formatShare(part, whole) {
  if (whole === 0) return '–';
  const percent = Math.round(100 * part / whole);
  if (percent === 0 && part > 0) return '<1%';
  return percent === 100 && part < whole ? '>99%' : `${percent}%`;
}

/** @param {number} count @param {string} noun */
function countOf(count, noun) { return `${WHOLE.format(count)} ${noun}${count === 1 ? '' : 's'}`; }

/**
 * A tick's label, on an axis whose largest value is `size`.
 * @param {number} at @param {number} size
 */
function formatTick(at, size) {
  if (at === 0) return '0';
  if (size >= 1e12 || size < 1e-3) return scientific(at, 11);
  const thousands = size < 1e4 ? 0 : Math.floor(Math.log10(size) / 3);
  return Number((at / 1000 ** thousands).toPrecision(12)) + ['', 'k', 'M', 'B'][thousands];
}

/**
 * The least and greatest number, or 0 and 1 if there is none.
 * @param {Value[]} values
 * @returns {[number, number]}
 */
function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (isNumber(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  return low <= high ? [low, high] : [0, 1];
}

/**
 * The least 1, 2 or 5 times a power of ten that is at least `rough`.
 * @param {number} rough
 */
function niceStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * ([1, 2, 5].find(factor => factor * power >= rough) ?? 10);
}

/**
 * The ticks at multiples of `step`.
 * @param {number} low @param {number} high @param {number} step
 */
function ticksBetween(low, high, step) {
  const first = Math.ceil(low / step - 1e-6);
  const size = Math.max(-low, high);
  return Array.from({length: Math.floor(high / step + 1e-6) - first + 1}, (_, i) => {
    const at = (first + i) * step;
    return {at, label: formatTick(at, size)};
  });
}

/** @param {number} low @param {number} high */
function stepTicks(low, high) {
  return ticksBetween(low, high, niceStep(Math.max(1, (high - low) / 8)));
}

/**
 * An axis of at most `count` steps, with a little room beyond the values.
 * @param {number} least @param {number} most @param {number} count
 * @returns {Axis}
 */
function linearAxis(least, most, count) {
  const size = Math.max(-least, most);
  const flat = most - least <= size * 1e-9 + 1e-300;
  const room = flat ? (size > 1e-300 ? size / 10 : 1) : most / 20 - least / 20;
  const low = Math.max(least - room, least >= 0 ? 0 : -Number.MAX_VALUE);
  const high = Math.min(most + room, Number.MAX_VALUE);
  return {low, high, ticks: ticksBetween(low, high, niceStep(high / count - low / count))};
}

/**
 * For positive values that span at least a factor of ten.
 * @param {number} least @param {number} most @param {number} count
 * @returns {Axis}
 */
function logAxis(least, most, count) {
  const [low, high] = [least / 1.15, Math.min(most * 1.15, Number.MAX_VALUE)];
  const [first, last] = [Math.log10(low), Math.log10(high)];
  const factors = [[1, 2, 5], [1, 3]].find(f => f.length * (last - first) <= count + 1) ?? [1];
  const stride = Math.ceil((last - first) / count);
  const ticks = [];
  for (let power = Math.floor(first / stride) * stride; power <= last; power += stride) {
    for (const at of factors.map(factor => factor * 10 ** power)) {
      if (at >= low && at <= high) ticks.push({at, label: formatTick(at, at)});
    }
  }
  return {low, high, ticks, log: true};
}

/**
 * Where `value` lies along `axis`, from 0 to 1.
 * @param {Axis} axis @param {number} value
 */
function along(axis, value) {
  // Halving keeps the differences finite.
  const [low, high, at] = [axis.low, axis.high, value].map(v => axis.log ? Math.log(v) : v / 2);
  return high > low ? (at - low) / (high - low) : 0.5;
}
