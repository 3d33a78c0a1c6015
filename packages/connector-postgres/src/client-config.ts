import { userInfo } from 'node:os';
import type { ConnectionOptions } from 'node:tls';
import { QuarrykitError } from '@quarrykit/objectstore';
import { parseServerUrl, readParameterFile, type ServerUrl } from '@quarrykit/sql-extraction';
import type { ClientConfig } from 'pg';

export interface PostgresUrl extends ServerUrl {
  readonly port: number;
}

function wholeNumber({ parameters }: ServerUrl, name: string): number | undefined {
  const text = parameters.get(name);
  if (!text) return undefined;
  if (/^\d+$/.test(text)) return Number(text);
  throw new QuarrykitError('INVALID_URL', `The URL's ${name} must be a whole number.`);
}

export function parsePostgresUrl(text: string): PostgresUrl {
  const url = parseServerUrl(text);
  const { parameters } = url;
  return {
    ...url,
    host: parameters.get('host') ?? url.host,
    port: wholeNumber(url, 'port') ?? url.port ?? 5432,
    database: url.database ?? parameters.get('dbname'),
  };
}

const sslModes = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'];

/** With no `sslmode`. A wish for TLS in another spelling must not end in plain text. */
function impliedMode({ parameters }: PostgresUrl): string {
  const ssl = parameters.get('ssl')?.toLowerCase();
  if (parameters.get('sslrootcert') === 'system' || ssl === 'true' || ssl === '1') return 'verify-full';
  if (ssl) return ssl === 'false' || ssl === '0' ? 'prefer' : ssl;
  const unknown = [...parameters.keys()].find(
    (name) => /ssl|tls/i.test(name) && !/^ssl(rootcert|cert|key)?$/.test(name),
  );
  if (unknown === undefined) return 'prefer';
  throw new QuarrykitError(
    'INVALID_URL',
    `The URL has "${unknown}" but no sslmode; add sslmode with one of ${sslModes.join(', ')}.`,
  );
}

/** The modes mean what they do in libpq, except that `allow` too tries TLS first. */
async function tlsOf(url: PostgresUrl): Promise<{ ssl: ConnectionOptions | false; mayBePlain: boolean }> {
  const mode = url.parameters.get('sslmode') ?? impliedMode(url);
  if (!sslModes.includes(mode)) {
    throw new QuarrykitError(
      'INVALID_URL',
      `The URL's sslmode "${mode}" is not one of ${sslModes.join(', ')}.`,
    );
  }
  if (url.parameters.get('sslrootcert') === 'system' && mode !== 'verify-full') {
    throw new QuarrykitError(
      'INVALID_URL',
      `The URL's sslrootcert=system needs sslmode=verify-full, not ${mode}.`,
    );
  }
  if (mode === 'disable' || url.host.startsWith('/')) return { ssl: false, mayBePlain: false };

  const [ca, cert, key] = await Promise.all(
    ['sslrootcert', 'sslcert', 'sslkey'].map((name) => {
      const path = url.parameters.get(name);
      return readParameterFile(name, path && path !== 'system' ? path : undefined);
    }),
  );
  const ssl: ConnectionOptions = {
    ca,
    cert,
    key,
    rejectUnauthorized: mode.startsWith('verify') || ca !== undefined,
  };
  // The system's authorities sign for anyone, so against them the host's name is always checked.
  if (mode !== 'verify-full' && ca) ssl.checkServerIdentity = () => undefined;
  return { ssl, mayBePlain: mode === 'allow' || mode === 'prefer' };
}

/** Where and how to log in comes from the URL alone: `pg` would fill any gap from the environment or `.pgpass`. */
export async function clientConfig(url: PostgresUrl): Promise<{ config: ClientConfig; mayBePlain: boolean }> {
  const { host, port, password, parameters } = url;
  const user = url.user ?? userInfo().username;
  const { ssl, mayBePlain } = await tlsOf(url);
  const config: ClientConfig = {
    host,
    port,
    user,
    password() {
      if (password) return password;
      throw new QuarrykitError(
        'LOGIN_FAILED',
        `${host}:${port} wants a password for "${user}", and the URL has none.`,
      );
    },
    ssl,
    options: parameters.get('options'),
    application_name: parameters.get('application_name') ?? 'quarrykit',
    connectionTimeoutMillis: 1000 * (wholeNumber(url, 'connect_timeout') ?? 15),
    keepAlive: true,
    keepAliveInitialDelayMillis: 30_000,
  };
  return { config, mayBePlain };
}
