import { hkdfSync, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { isQuarrykitError, QuarrykitError, stateStore, type ObjectStore } from '@quarrykit/objectstore';
import { defaultApp, parseServerUrl } from '@quarrykit/sql-extraction';
import { readCredential } from './credentials.js';

// How a URL that was given inline reaches workers: through the store, as a JWE that is bound to its id.

const shortestKey = 32;

/** The first key seals. The others only open, so that keys can be changed without a stop. */
export function secretKeys(): Uint8Array[] {
  const keys = (process.env.QUARRYKIT_SECRET_KEY ?? '').split(',').filter(Boolean);
  if (keys.some((key) => key.trim().length < shortestKey)) {
    throw new QuarrykitError(
      'INVALID_SECRET_KEY',
      `Each key in QUARRYKIT_SECRET_KEY, where commas separate them, must have at least ${shortestKey} characters; make one with: openssl rand -base64 32`,
    );
  }
  return keys.map((key) => new Uint8Array(hkdfSync('sha256', key.trim(), '', 'quarrykit credential v1', 32)));
}

/**
 * A source that names a file, with its path made absolute, as a worker has its own working folder. What follows
 * another connector's scheme may be a connection string, so it must exist here or be a plain absolute path.
 */
function fileSource(url: string): string | undefined {
  const [, scheme, path] =
    /^(sqlite3?):(?:\/\/)?(.+)/is.exec(url) ?? /^([^:]+):(?!\/\/)(.+)/s.exec(url) ?? [];
  if (!scheme || !path) return undefined;
  const isFile = /^sqlite3?$/i.test(scheme) || existsSync(path) || /^\/[^?;=@:]*$/.test(path);
  return isFile ? `${scheme}:${resolve(path)}` : undefined;
}

/** Only where we know every place that a secret could be in: another scheme may have a token for a user name. */
function holdsNoSecret(url: string): boolean {
  if (!/^(postgres|postgresql|mysql|mariadb):/i.test(url))
    return /^[^:]+:\/\/[\w.-]*(:\d+)?(\/[\w.-]*)?$/.test(url);
  const { password, parameters } = parseServerUrl(url);
  const harmless = /^(ssl[-_]?mode|application_name|connect[-_]timeout|socket)$/;
  return password === undefined && [...parameters.keys()].every((name) => harmless.test(name));
}

async function recordOf(guid: string, given: string): Promise<object> {
  const file = fileSource(given);
  const url = file ?? given;
  const [key] = secretKeys();
  if (!key && !file && !holdsNoSecret(url)) {
    throw new QuarrykitError(
      'SECRET_KEY_MISSING',
      'The source may hold a secret, so it reaches workers only encrypted. Either set ' +
        'QUARRYKIT_SECRET_KEY to the same value here and on the workers (openssl rand -base64 32), or put the URL ' +
        'in QUARRYKIT_CREDENTIAL_<NAME> on the workers and give credential:<name> as the source.',
    );
  }
  return key ? { sealed: await seal(guid, url, key) } : { url };
}

/** Keeps a whole URL under an id, in place of any that was there. A part of one is never changed. */
export async function storeCredential(store: ObjectStore, guid: string, url: string): Promise<void> {
  await stateStore(store, defaultApp).put('credentials', guid, await recordOf(guid, url));
}

/** Keeps a URL that came with a workflow's arguments, until they are pruned. Gives its new id. */
export async function storeInlineCredential(store: ObjectStore, url: string): Promise<string> {
  const guid = randomUUID();
  await stateStore(store, defaultApp).put('credentials', guid, {
    ...(await recordOf(guid, url)),
    inline: true,
  });
  return guid;
}

export function forgetCredential(store: ObjectStore, guid: string): Promise<void> {
  return stateStore(store, defaultApp).delete('credentials', [guid]);
}

async function seal(guid: string, url: string, key: Uint8Array): Promise<string> {
  const { EncryptJWT } = await import('jose/jwt/encrypt');
  return new EncryptJWT({ url })
    .setSubject(guid)
    .setProtectedHeader({ alg: 'dir', enc: 'A256GCM' })
    .encrypt(key);
}

async function unseal(guid: string, sealed: string): Promise<string> {
  const { jwtDecrypt } = await import('jose/jwt/decrypt');
  const opened = secretKeys().map((key) => jwtDecrypt<{ url: string }>(sealed, key, { subject: guid }));
  try {
    return (await Promise.any(opened)).payload.url;
  } catch {
    throw new QuarrykitError(
      'CREDENTIAL_UNREADABLE',
      `The credential ${guid} cannot be decrypted; set QUARRYKIT_SECRET_KEY to the key that it was stored with.`,
    );
  }
}

/** The URL of a named credential, or undefined if there is none of that name. */
export function namedCredential(name: string): Promise<string | undefined> {
  return readCredential(name).catch((error: unknown) => {
    if (isQuarrykitError(error, 'CREDENTIAL_NOT_FOUND')) return undefined;
    throw error;
  });
}

/** The URL of a named credential, or else of a stored one. So nothing that is stored can stand in for a named one. */
export async function resolveCredential(store: ObjectStore, guid: string): Promise<string> {
  const named = await namedCredential(guid);
  if (named !== undefined) return named;
  const { sealed, url } = (await stateStore(store, defaultApp).get('credentials', guid)) ?? {};
  if (typeof sealed === 'string') return unseal(guid, sealed);
  // With neither, this fails and says where to put one.
  return typeof url === 'string' ? url : readCredential(guid);
}
