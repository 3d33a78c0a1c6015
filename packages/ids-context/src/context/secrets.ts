import { isObject } from '../schema/json.js';

/** Gives a secret's value, or undefined if there is none at that path. */
export type SecretSource = (path: string) => string | undefined | Promise<string | undefined>;

/** Stands for a secret in a pipeline's configuration. */
export interface SecretReference {
  readonly ssm: string;
}

export function isSecretReference(value: unknown): value is SecretReference {
  return isObject(value) && typeof value.ssm === 'string';
}

/** What the base64 of a longer text, such as `user:password`, has of a secret, at each of its three alignments. */
function base64Within(secret: string): string[] {
  return [0, 1, 2].map((before) => {
    const bytes = Buffer.from(' '.repeat(before) + secret);
    return bytes.toString('base64').slice(Math.ceil((before * 4) / 3), Math.floor((bytes.length * 4) / 3));
  });
}

/** The ways in which a value commonly turns up in a message: plain, in JSON or in base64. */
function spellingsOf(secret: string): string[] {
  const lines = secret.split(/\r?\n/).filter((line) => line.length >= 16);
  const within = base64Within(secret).filter((part) => part.length >= 8);
  return [
    secret,
    JSON.stringify(secret).slice(1, -1),
    Buffer.from(secret).toString('base64'),
    ...within,
    ...lines,
  ];
}

/** Matches a text also in a URL, each part of which escapes other characters. */
function patternOf(text: string): string {
  return text.replace(/[^a-zA-Z\d]/gu, (character) => {
    const escaped = Buffer.from(character).toString('hex').toUpperCase().replace(/../g, '%$&');
    const plain = character === ' ' ? '[ +]' : character.replace(/[\\^$.*+?()[\]{}|]/, '\\$&');
    return `(?:${escaped}|${plain})`;
  });
}

/** Looks secrets up, and remembers those that it gave out so as to redact them. */
export class Secrets {
  readonly #source: SecretSource;
  readonly #spellings = new Set<string>();
  #pattern?: RegExp;

  constructor(source: SecretSource = () => undefined) {
    this.#source = source;
  }

  async get(path: string): Promise<string | null> {
    const secret = await this.#source(path);
    if (!secret) return secret ?? null;
    for (const spelling of spellingsOf(secret)) this.#spellings.add(spelling);
    const longestFirst = [...this.#spellings].sort((a, b) => b.length - a.length);
    this.#pattern = new RegExp(longestFirst.map(patternOf).join('|'), 'g');
    return secret;
  }

  redact(text: string): string {
    return this.#pattern ? text.replace(this.#pattern, '[redacted]') : text;
  }

  /** A copy of a JSON value with its keys and values redacted. */
  redactJson(value: unknown): unknown {
    if (typeof value === 'string') return this.redact(value);
    if (typeof value === 'number') return this.#spellings.has(String(value)) ? '[redacted]' : value;
    if (Array.isArray(value)) return value.map((item) => this.redactJson(item));
    if (!isObject(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [this.redact(key), this.redactJson(item)]),
    );
  }
}
