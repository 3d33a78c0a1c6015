/** SQLite matches names whatever their case, but only for ASCII letters: `É` and `é` are two tables. */
export function foldCase(name: string): string {
  return name.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}
