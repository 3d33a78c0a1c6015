/** A whole number, such as `2,000`. The first call of `toLocaleString` would add to every command's start-up. */
export function formatCount(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** A count for a message, such as `1 row` or `2,000 rows`. The noun's plural must end in a plain `s`. */
export function countOf(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}
