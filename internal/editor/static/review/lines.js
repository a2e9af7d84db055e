// Compares two texts line by line.

/** Past this many pairs of lines, the middle of a text is shown as replaced whole. */
const MAX_PAIRS = 4_000_000;

/** Lines that both texts have, or else those that each has in their place. @typedef {{same: boolean, before: string[], after: string[]}} Block */

/** How many items two lists share at their start, and how many others at their end. @param {string[]} a @param {string[]} b */
export function sharedEnds(a, b) {
  const most = Math.min(a.length, b.length);
  let start = 0;
  let end = 0;
  while (start < most && a[start] === b[start]) start++;
  while (start + end < most && a.at(-1 - end) === b.at(-1 - end)) end++;
  return { start, end };
}

/** @param {string[]} before @param {string[]} after @returns {Block[]} */
export function compareLines(before, after) {
  /** @type {Block[]} */
  const blocks = [];
  /** @param {string | undefined} old @param {string | undefined} next */
  function add(old, next) {
    const same = old === next;
    if (blocks.at(-1)?.same !== same) blocks.push({ same, before: [], after: [] });
    if (old !== undefined) blocks[blocks.length - 1].before.push(old);
    if (next !== undefined) blocks[blocks.length - 1].after.push(next);
  }
  const { start, end } = sharedEnds(before, after);
  const a = before.slice(start, before.length - end);
  const b = after.slice(start, after.length - end);
  // common[i][j] is the length of the longest subsequence that a from i and b from j share.
  const common = a.length * b.length > MAX_PAIRS ? [] : Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = common.length - 2; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) common[i][j] = a[i] === b[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
  }
  for (const line of before.slice(0, start)) add(line, line);
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    if (a[i] === b[j]) add(a[i++], b[j++]);
    else if (j === b.length || (i < a.length && (common.length === 0 || common[i + 1][j] >= common[i][j + 1]))) add(a[i++], undefined);
    else add(undefined, b[j++]);
  }
  for (const line of before.slice(before.length - end)) add(line, line);
  return blocks;
}
