import { getJson, QuarrykitError, resolveLocation } from '@quarrykit/objectstore';

export interface ConfigOptions {
  /** A JSON file. */
  readonly config?: string;
  readonly set?: Readonly<Record<string, string>>;
}

export async function readPipelineConfig({ config, set }: ConfigOptions): Promise<Record<string, unknown>> {
  if (config === undefined) return { ...set };
  const { store, key } = resolveLocation(config);
  const value = await getJson(store, key);
  if (typeof value === 'object' && value && !Array.isArray(value)) return { ...value, ...set };
  throw new QuarrykitError(
    'INVALID_OPTION',
    `--config must name a file that holds a JSON object, and ${config} is not one.`,
  );
}
