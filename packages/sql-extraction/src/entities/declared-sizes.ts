export interface Sizes {
  readonly max_length: number | null;
  readonly numeric_precision: number | null;
  readonly numeric_scale: number | null;
}

/** Words, one or two numbers in parentheses, and perhaps more words. An array's `[]` makes it another type. */
const sizedType = /^([\w ]+)\(\s*(\d+)\s*(?:,\s*(-?\d+)\s*)?\)[\w ]*$/;

/** The sizes that a type such as `varchar(20)` or `DECIMAL(6, 2)` states, as raw columns. */
export function declaredSizes(type: string | null): Sizes {
  const [, name = '', first, second = 0] = sizedType.exec(type ?? '') ?? [];
  const isNumber = /\b(dec|decimal|numeric|number)\b/i.test(name);
  return {
    max_length: /char|clob|text|binary|blob|bit\b/i.test(name) ? Number(first) : null,
    numeric_precision: isNumber ? Number(first) : null,
    numeric_scale: isNumber ? Number(second) : null,
  };
}
