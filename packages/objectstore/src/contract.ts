import { QuarrykitError } from './errors.js';
import type { ByteRange, ObjectInfo, PutOptions } from './store.js';

export function notFound(location: string, cause?: unknown): QuarrykitError {
  return new QuarrykitError('NOT_FOUND', `There is nothing at ${location}. Check the path.`, { cause });
}

export function alreadyExists(location: string, cause?: unknown): QuarrykitError {
  const message = `${location} already exists, and was left as it is.`;
  return new QuarrykitError('PRECONDITION_FAILED', message, { cause });
}

export function changed(location: string, cause?: unknown): QuarrykitError {
  const message = `${location} was replaced or deleted while in use. Read it again.`;
  return new QuarrykitError('PRECONDITION_FAILED', message, { cause });
}

/** Throws unless a put's conditions hold for what is at the location now. */
export function checkConditions(
  location: string,
  current: ObjectInfo | undefined,
  options: PutOptions,
): void {
  if (options.ifAbsent && current) throw alreadyExists(location);
  if (options.ifMatch !== undefined && current?.etag !== options.ifMatch) throw changed(location);
}

/** The part of a range that lies inside an object of this size. */
export function clampRange(range: ByteRange | undefined, size: number): ByteRange {
  const { start, end } = range ?? { start: 0, end: size };
  if (!Number.isSafeInteger(start) || start < 0 || !(end >= start) || end !== Math.floor(end)) {
    const message = `Bytes ${start} to ${end} are not a range. Give whole numbers with 0 ≤ start ≤ end.`;
    throw new QuarrykitError('INVALID_RANGE', message);
  }
  return { start: Math.min(start, size), end: Math.min(end, size) };
}
