import { QuarrykitError } from '@quarrykit/objectstore';
import { parseServerUrl, type ServerUrl } from '@quarrykit/sql-extraction';

const sslModes = ['disabled', 'preferred', 'required', 'verify_ca', 'verify_identity'] as const;

type SslMode = (typeof sslModes)[number];

export interface MysqlUrl extends ServerUrl {
  readonly port: number;
  readonly socket: string | undefined;
  readonly sslMode: SslMode;
  readonly connectSeconds: number;
  /** Their names are in lower case, with no `-` or `_`: `ssl-ca`, `ssl_ca` and `sslCa` are all `sslca`. */
  readonly parameters: ReadonlyMap<string, string>;
}

/** What PostgreSQL's URLs call the modes, and what `ssl=` may say. */
const synonyms = new Map<string, SslMode>([
  ['disable', 'disabled'],
  ['false', 'disabled'],
  ['prefer', 'preferred'],
  ['require', 'required'],
  ['verify_full', 'verify_identity'],
  ['true', 'verify_identity'],
]);

const tlsParameters = ['ssl', 'sslmode', 'sslca', 'sslcert', 'sslkey'];

const invalid = (problem: string): QuarrykitError =>
  new QuarrykitError('INVALID_URL', `The URL's ${problem}.`);

function sslModeOf(parameters: ReadonlyMap<string, string>): SslMode {
  const given = parameters.get('sslmode') ?? parameters.get('ssl');
  if (given === undefined) {
    if (parameters.has('sslca')) return 'verify_ca';
    return parameters.has('sslcert') ? 'required' : 'preferred';
  }
  const spelling = given.toLowerCase().replaceAll('-', '_');
  const mode = sslModes.find((each) => each === spelling) ?? synonyms.get(spelling);
  if (mode) return mode;
  throw invalid(`ssl-mode "${given}" is not one of ${sslModes.join(', ')}`);
}

export function parseMysqlUrl(text: string): MysqlUrl {
  const url = parseServerUrl(text);
  const parameters = new Map<string, string>();
  for (const [given, value] of url.parameters) {
    const name = given.toLowerCase().replace(/[-_]/g, '');
    // Other drivers' parameters are ignored, but not one that was meant to protect the connection.
    if (/ssl|tls|cert/.test(name) && !tlsParameters.includes(name)) {
      throw invalid(
        `parameter "${given}" is not known; TLS is set with ssl-mode, ssl-ca, ssl-cert and ssl-key`,
      );
    }
    parameters.set(name, value);
  }
  const connectSeconds = Number(parameters.get('connecttimeout') ?? 15);
  if (!(connectSeconds > 0)) throw invalid('connect-timeout must be a number of seconds, above 0');
  return {
    ...url,
    parameters,
    port: url.port ?? 3306,
    socket: parameters.get('socket') ?? parameters.get('socketpath') ?? parameters.get('unixsocket'),
    sslMode: sslModeOf(parameters),
    connectSeconds,
  };
}

export function serverOf({ socket, host, port }: MysqlUrl): string {
  return socket ?? `${host}:${port}`;
}
