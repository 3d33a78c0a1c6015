/** Keeps text from running as a formula in a spreadsheet, in a way that the reader can undo. */

const STARTS_FORMULA = /^'*\s*[=@+-]/;
/** A number, a phone number or a dash. With no letter or operator in it, it can call nothing. */
const HARMLESS = /^'*\s*[+-][\d ().,/-]*(?:%|(?<=\d)e[+-]?\d+)?$/i;

/** Apostrophes before a formula count as part of it, or else `'=1` and an escaped `=1` would look the same. */
const isFormula = (text: string): boolean => STARTS_FORMULA.test(text) && !HARMLESS.test(text);

export const escapeFormula = (text: string): string => (isFormula(text) ? `'${text}` : text);

/** Also undoes `="007"`, with which other programs keep a spreadsheet from dropping digits. */
export const unescapeFormula = (text: string): string =>
  text.startsWith("'") && isFormula(text) ? text.slice(1) : (/^="(\d+)"$/.exec(text)?.[1] ?? text);
