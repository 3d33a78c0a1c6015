import { QuarrykitError } from '@quarrykit/objectstore';
import { DataframeType } from '../dataframe-type.js';
import type { Format } from '../format.js';
import { type DataFrameDecoder, type DataFrameEncoder, type FrameType, isBackend } from './handlers.js';
import { isStoreProtocol } from './literal.js';

export type Registrable = Format | DataframeType | DataFrameEncoder | DataFrameDecoder;

export interface RegisterOptions {
  /** Replaces what is registered in the same place, and any defaults. Default: false, which refuses. */
  readonly override?: boolean;
  /** Writes the handler's type in its format when none is asked for. For a `Format`, every backend. */
  readonly defaultFormatForType?: boolean;
  /** Writes the handler's type through its protocol when no URI is given. */
  readonly defaultStorageForType?: boolean;
  /** Both. */
  readonly defaultForType?: boolean;
}

interface Handlers {
  encoder: DataFrameEncoder;
  decoder: DataFrameDecoder;
}

type Role = keyof Handlers;

/** A backend is known by its name, which holds across copies of its package. */
const keyOf = (type: FrameType): unknown => (isBackend(type) ? type.name : type);

/** `s3://` is `s3`, and `/` is `file`. */
const protocolIn = ({ protocol }: Handlers[Role]): string =>
  protocol === '/' ? 'file' : (protocol ?? '').replace('://', '').toLowerCase();

const describe = (type: FrameType, protocol: string, format = ''): string =>
  `${type.name} on ${protocol || 'any protocol'} in ${format || 'any format'}`;

function duplicate(what: string): QuarrykitError {
  const message = `There is already ${what}. To replace it, register with { override: true }.`;
  return new QuarrykitError('DUPLICATE_HANDLER', message);
}

export function isFormat(item: object): item is Format {
  return 'extensions' in item;
}

/** What an engine knows: formats and backends, which serve every pair of them, and handlers for anything else. */
export class Registry {
  readonly #formats = new Map<string, Format>();
  readonly #backends = new Map<string, DataframeType>(Object.entries(DataframeType));
  readonly #handlers: { [R in Role]: Handlers[R][] } = { encoder: [], decoder: [] };
  readonly #defaults = { format: new Map<unknown, string>(), protocol: new Map<unknown, string>() };

  get formats(): Format[] {
    return [...this.#formats.values()];
  }

  add(item: Registrable, options: RegisterOptions): void {
    const has = (name: string): boolean => name in Object(item);
    if (has('extensions')) this.#addFormat(item as Format, options);
    else if (has('toBatches')) this.#addBackend(item as DataframeType, options);
    else if (has('type') && (has('encode') || has('decode'))) {
      if (has('encode')) this.#addHandler('encoder', item as DataFrameEncoder, options);
      if (has('decode')) this.#addHandler('decoder', item as DataFrameDecoder, options);
    } else {
      const message = 'Only a format, a backend, a DataFrameEncoder or a DataFrameDecoder can be registered.';
      throw new QuarrykitError('INVALID_ARGUMENT', message);
    }
  }

  typeOf(value: unknown): FrameType | undefined {
    const types = [...this.#handlers.encoder, ...this.#handlers.decoder].map(({ type }) => type);
    return [...types, ...this.#backends.values()].find((type) =>
      isBackend(type) ? type.is(value) : (value as object | null)?.constructor === type,
    );
  }

  defaultProtocol(type: FrameType): string | undefined {
    return this.#defaults.protocol.get(keyOf(type));
  }

  /** For a backend in a file store with no default of its own, the first format that keeps types. */
  defaultFormat(type: FrameType, protocol: string): string | undefined {
    const own = this.#defaults.format.get(keyOf(type));
    if (own !== undefined || !isBackend(type) || !isStoreProtocol(protocol)) return own;
    const { formats } = this;
    return (
      this.#defaults.format.get(undefined) ?? (formats.find((it) => 'describe' in it) ?? formats[0])?.name
    );
  }

  /** The exact handler; one for any protocol; a format; another backend's handler, since batches join any two. */
  find<R extends Role>(role: R, type: FrameType, protocol: string, format?: string): Handlers[R] | Format {
    const all: Handlers[R][] = this.#handlers[role];
    const among = (handlers: Handlers[R][]): Handlers[R] | undefined => {
      for (const wanted of [protocol, '']) {
        const here = handlers.filter((it) => protocolIn(it) === wanted);
        // With no format asked for, a lone handler cannot be the wrong one.
        if (!format && here.length === 1) return here[0];
        const found = here.find((it) => it.format === format) ?? here.find((it) => !it.format);
        if (found) return found;
      }
      return undefined;
    };
    let found: Handlers[R] | Format | undefined = among(all.filter((it) => keyOf(it.type) === keyOf(type)));
    if (isBackend(type) && isStoreProtocol(protocol)) found ??= this.#formats.get(format ?? '');
    if (isBackend(type)) found ??= among(all.filter((it) => isBackend(it.type)));
    if (found) return found;

    const registered = [
      ...this.formats.map(({ name }) => `every backend on file, s3 and gs in ${name}`),
      ...all.map((it) => describe(it.type, protocolIn(it), it.format)),
    ];
    throw new QuarrykitError(
      'NO_HANDLER',
      `There is no ${role} for ${describe(type, protocol, format ?? 'an unnamed format')}. Name a format, or register one or a handler. Registered: ${registered.join('; ') || 'nothing'}.`,
    );
  }

  #addFormat(format: Format, options: RegisterOptions): void {
    if (this.#formats.has(format.name) && !options.override) throw duplicate(`a format named ${format.name}`);
    if (options.defaultFormatForType ?? options.defaultForType)
      this.#setDefault('format', undefined, format.name, options);
    this.#formats.set(format.name, format);
  }

  #addBackend(backend: DataframeType, { override }: RegisterOptions): void {
    if (this.#backends.has(backend.name) && !override) throw duplicate(`a backend named ${backend.name}`);
    this.#backends.set(backend.name, backend);
  }

  #addHandler<R extends Role>(role: R, handler: Handlers[R], options: RegisterOptions): void {
    const { type, format = '' } = handler;
    const protocol = protocolIn(handler);
    const all: Handlers[R][] = this.#handlers[role];
    const at = all.findIndex(
      (it) => keyOf(it.type) === keyOf(type) && protocolIn(it) === protocol && (it.format ?? '') === format,
    );
    const hidesFormat = isBackend(type) && !protocol && this.#formats.has(format);
    if ((at >= 0 || hidesFormat) && !options.override)
      throw duplicate(`a handler to ${role.slice(0, -1)} ${describe(type, protocol, format)}`);
    if (options.defaultStorageForType ?? options.defaultForType) {
      const message = `The ${role} for ${describe(type, protocol, format)} has no protocol to make the default. Give it one, or use defaultFormatForType.`;
      if (!protocol) throw new QuarrykitError('INVALID_OPTION', message);
      this.#setDefault('protocol', type, protocol, options);
    }
    if (format && (options.defaultFormatForType ?? options.defaultForType))
      this.#setDefault('format', type, format, options);
    all[at >= 0 ? at : all.length] = handler;
  }

  #setDefault(
    kind: 'format' | 'protocol',
    type: FrameType | undefined,
    value: string,
    { override }: RegisterOptions,
  ): void {
    const key = type && keyOf(type);
    const known = this.#defaults[kind].get(key) ?? value;
    if (known !== value && !override)
      throw duplicate(`a default ${kind} for ${type?.name ?? 'every backend'}, ${known}`);
    this.#defaults[kind].set(key, value);
  }
}
