import { QuarrykitError } from './errors.js';

/** The error for an option that is not what it must be. `expected` follows "must be". */
export function invalidOption(name: string, value: unknown, expected: string): QuarrykitError {
  const shown = typeof value === 'string' ? JSON.stringify(value) : String(value);
  return new QuarrykitError('INVALID_OPTION', `The option ${name} must be ${expected}, but it is ${shown}.`);
}

/** Gives back an option that is absent or a whole number of at least `least`, and refuses any other. */
export function checkCount<Count extends number | undefined>(name: string, value: Count, least = 1): Count {
  if (value === undefined || (Number.isSafeInteger(value) && value >= least)) return value;
  throw invalidOption(name, value, `a whole number of at least ${least}`);
}
