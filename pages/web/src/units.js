// Quantities in words.

/** @param {number} amount */
const rounded = (amount) => `${amount < 100 ? Number(amount.toPrecision(3)) : Math.round(amount)}`;

/** @param {number} amount */
export function bytes(amount) {
  const power = Math.max(0, Math.min(4, Math.floor(Math.log2(amount) / 10)));
  return `${rounded(amount / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds === 0 || seconds >= 1) return `${rounded(seconds)} s`;
  return seconds >= 1e-3 ? `${rounded(seconds * 1e3)} ms` : `${rounded(seconds * 1e6)} µs`;
}

/** @param {number} share */
export const percent = (share) => `${Number((share * 100).toFixed(1))}%`;

export const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;
