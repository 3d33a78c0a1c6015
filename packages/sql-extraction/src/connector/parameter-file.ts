import { readFile } from 'node:fs/promises';
import { messageOf, QuarrykitError } from '@quarrykit/objectstore';

/** The text of the file that a URL's parameter names, such as a certificate. Undefined when it names none. */
export async function readParameterFile(name: string, path: string | undefined): Promise<string | undefined> {
  try {
    return path === undefined ? undefined : await readFile(path, 'utf8');
  } catch (cause) {
    const problem = `The URL's ${name} cannot be read: ${messageOf(cause)}.`;
    throw new QuarrykitError('INVALID_URL', problem, { cause });
  }
}
