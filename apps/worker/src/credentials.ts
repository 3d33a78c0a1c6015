import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { hasCode, QuarrykitError } from '@quarrykit/objectstore';

export const credentialNamePattern = /^[a-z\d][\w-]*$/i;

/** The name in `credential:<name>`, or undefined for any other source. */
export function credentialName(source: string): string | undefined {
  return /^credential:(.*)$/is.exec(source)?.[1];
}

/** A named credential is a whole URL, from the environment or else from a file in the secrets folder. */
export async function readCredential(name: string, env = process.env): Promise<string> {
  if (!credentialNamePattern.test(name)) {
    throw new QuarrykitError(
      'INVALID_CREDENTIAL',
      'A credential\'s name is made of letters, digits, "-" and "_".',
    );
  }
  const variable = `QUARRYKIT_CREDENTIAL_${name.toUpperCase().replaceAll('-', '_')}`;
  const file = join(env.QUARRYKIT_SECRETS_DIR ?? '/run/secrets', name);
  try {
    return (env[variable] ?? (await readFile(file, 'utf8'))).trim();
  } catch (error) {
    if (!hasCode(error, 'ENOENT')) throw error;
    throw new QuarrykitError(
      'CREDENTIAL_NOT_FOUND',
      `There is no credential "${name}": put its URL in ${variable} or in the file ${file}.`,
    );
  }
}
