import { QuarrykitError } from '@quarrykit/objectstore';
import type { z } from 'zod';

/** Gives back a value that has this shape, and refuses any other with all that is wrong with it. */
export function check<T>(shape: z.ZodType<T>, value: unknown, subject: string, code = 'INVALID_ARGUMENT'): T {
  const { data, error } = shape.safeParse(value);
  if (!error) return data;
  const problems = error.issues.map((issue) => {
    const { message } = (issue.code === 'invalid_key' ? issue.issues[0] : undefined) ?? issue;
    return issue.path.length > 0 ? `${issue.path.join('.')}: ${message}` : message;
  });
  throw new QuarrykitError(code, `${subject}: ${problems.join('; ')}.`);
}
