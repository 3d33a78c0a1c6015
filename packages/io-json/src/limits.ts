/** The most bytes in one record: a line, or an object of an array. */
export const MAX_RECORD_BYTES = 256 * 2 ** 20;

/** The most arrays and objects that may lie inside one another. */
export const MAX_DEPTH = 500;
