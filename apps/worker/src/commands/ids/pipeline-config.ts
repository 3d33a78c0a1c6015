import { getJson, QuarrykitError, resolveLocation } from '@quarrykit/objectstore';

export interface ConfigOptions {
  /** A JSON file. */
  readonly config?: string;
  /** Each is `key=value`. */
  readonly set?: readonly string[];
}

async function readObject(path: string): Promise<object> {
  const { store, key } = resolveLocation(path);
  const value = await getJson(store, key);
  if (value instanceof Object && !Array.isArray(value)) return value;
  throw new QuarrykitError(
    'INVALID_OPTION',
    `--config must name a file that holds a JSON object, and ${path} is not one.`,
  );
}

export async function readPipelineConfig({
  config,
  set = [],
}: ConfigOptions): Promise<Record<string, unknown>> {
  const entries = set.map((setting): [string, string] => {
    const [, key, value = ''] = /^([^=]+)=(.*)$/s.exec(setting) ?? [];
    if (!key) throw new QuarrykitError('INVALID_OPTION', 'Write each --set as key=value.');
    return [key, value];
  });
  return { ...(config === undefined ? {} : await readObject(config)), ...Object.fromEntries(entries) };
}
