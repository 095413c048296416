// What a pass did to the rows of a function.

/**
 * The rows of a stage, with those that its pass removed in the places that they had. A row that was changed or moved
 * is both removed and added.
 * @param {Explained} shown
 * @param {number} position Among its stages.
 * @returns {{ row: Row, change: "kept" | "added" | "removed" }[]}
 */
export function difference({ stages, rows }, position) {
  const [before, after] = [stages[position - 1] ?? stages[0], stages[position]].map((stage) => stage.rows.map((index) => rows[index]));
  const key = (/** @type {Row} */ row) => row.value ?? row.text;
  const places = new Map(before.map((row, place) => [key(row), place]));
  const origins = after.map((row) => places.get(key(row)) ?? -1);

  /** @type {ReturnType<typeof difference>} */
  const merged = [];
  let [old, next] = [0, 0];
  for (const anchor of [...longestIncreasingSubsequence(origins), after.length]) {
    while (old < (origins[anchor] ?? before.length)) merged.push({ row: before[old++], change: "removed" });
    while (next < anchor) merged.push({ row: after[next++], change: "added" });
    if (anchor === after.length) break;
    const [was, is] = [before[old++], after[next++]];
    if (was === is) merged.push({ row: is, change: "kept" });
    else merged.push({ row: was, change: "removed" }, { row: is, change: "added" });
  }
  return merged;
}

/**
 * The indices of a longest increasing subsequence, by patience sorting.
 * @param {number[]} numbers Negative ones are left out.
 */
function longestIncreasingSubsequence(numbers) {
  /** @type {number[][]} */
  const [tops, previous, found] = [[], [], []];
  for (const [index, number] of numbers.entries()) {
    if (number < 0) continue;
    let [low, high] = [0, tops.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      [low, high] = numbers[tops[middle]] < number ? [middle + 1, high] : [low, middle];
    }
    [tops[low], previous[index]] = [index, tops[low - 1]];
  }
  for (let index = tops.at(-1); index !== undefined; index = previous[index]) found.push(index);
  return found.reverse();
}
