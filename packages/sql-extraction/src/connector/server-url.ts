import { QuarrykitError } from '@quarrykit/objectstore';

/** The parts of `scheme://user:password@host:port/database?name=value`, decoded. */
export interface ServerUrl {
  readonly user: string | undefined;
  readonly password: string | undefined;
  /** In lower case, unless it is a socket's path; an IPv6 address has no brackets. Default: `localhost`. */
  readonly host: string;
  readonly port: number | undefined;
  readonly database: string | undefined;
  readonly parameters: ReadonlyMap<string, string>;
}

// People paste passwords unescaped, so the login ends at the last `@` before the parameters, not at a `/`.
const shape = /^[a-z][a-z\d+.-]*:\/\/(?:((?:(?!\?\w+=).)*)@)?([^?]*)(?:\?(.*))?$/is;
const place = /^(?:\[([\da-f:.]+)\]|([\w.%-]*))(?::(\d{1,5}))?(?:\/(.*))?$/is;

/** Text that is not valid percent-encoding was never encoded, and stands for itself. */
function decode(text: string | undefined): string | undefined {
  try {
    return text ? decodeURIComponent(text) : undefined;
  } catch {
    return text;
  }
}

function splitOnce(text: string, separator: string): [string, string | undefined] {
  const at = text.indexOf(separator);
  return at < 0 ? [text, undefined] : [text.slice(0, at), text.slice(at + 1)];
}

function tryParse(url: string): ServerUrl | undefined {
  const [, login = '', rest, query] = shape.exec(url) ?? [];
  const [matched, ipv6, name, port, database] = (rest !== undefined && place.exec(rest)) || [];
  if (matched === undefined || Number(port) > 65535) return undefined;
  const [user, password] = splitOnce(login, ':');
  const pairs = (query ? query.split('&') : []).map((pair) => splitOnce(pair, '='));
  const parameters = new Map(pairs.map(([key, value]) => [key, decode(value) ?? '']));
  const host = decode(ipv6 ?? name) ?? 'localhost';
  return {
    user: decode(user) ?? parameters.get('user'),
    password: decode(password) ?? parameters.get('password'),
    host: host.startsWith('/') ? host : host.toLowerCase(),
    port: port ? Number(port) : undefined,
    database: decode(database),
    parameters,
  };
}

/** Reads a database URL, whether or not its password is percent-encoded. Its error never quotes the URL. */
export function parseServerUrl(url: string): ServerUrl {
  const parsed = tryParse(url);
  if (parsed) return parsed;
  throw new QuarrykitError(
    'INVALID_URL',
    'The source URL is not of the form scheme://user:password@host:port/database; check its host and port, and percent-encode any "?" in the password.',
  );
}

/** Takes a URL, and its password in either spelling, out of a text such as a driver's error message. */
export function redact(text: string, url: string): string {
  const password = tryParse(url)?.password;
  if (!password) return text;
  const spellings = [url, password, encodeURIComponent(password)].map((secret) =>
    secret.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'),
  );
  // Whole words only: starring a short password inside other words would garble the text and give it away.
  return text.replace(new RegExp(`(?<![a-z\\d])(?:${spellings.join('|')})(?![a-z\\d])`, 'g'), '***');
}
