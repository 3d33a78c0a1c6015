/** A count for a message, such as `1 row` or `2,000 rows`. The noun's plural must end in a plain `s`. */
export function countOf(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}
