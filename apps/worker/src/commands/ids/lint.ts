import { posix } from 'node:path';
import { IdsSchema, lintIds, type IdsArtifact } from '@quarrykit/ids-context';
import { countOf, getJson } from '@quarrykit/objectstore';
import type { Invocation } from '../../run-command.js';
import { colors, jsonLine, print, printable } from '../../terminal/output.js';
import { locateSchema } from './schemas.js';

interface Options {
  readonly against?: string;
  readonly json?: boolean;
}

async function readArtifact(path: string): Promise<IdsArtifact> {
  const { store, key } = await locateSchema(path);
  const beside = async (name: string): Promise<unknown> =>
    posix.basename(key) === 'schema.json' ? getJson(store, posix.join(posix.dirname(key), name)) : undefined;
  return {
    schema: await IdsSchema.read({ store, key }),
    expected: await beside('expected.json'),
    athena: await beside('athena.json'),
  };
}

export async function run({ args, options }: Invocation<[string], Options>): Promise<number> {
  const earlier = options.against === undefined ? undefined : await readArtifact(options.against);
  const findings = lintIds(await readArtifact(args[0]), earlier);
  for (const finding of findings) {
    const { severity, path, message, rule } = finding;
    const level = (severity === 'error' ? colors.red : colors.yellow)(`${severity}:`);
    print(
      options.json
        ? jsonLine(finding)
        : `${level} ${printable(`${path}: ${message}`)} ${colors.dim(`(${rule})`)}`,
    );
  }
  const errors = findings.filter(({ severity }) => severity === 'error').length;
  if (!options.json) print(`${countOf(errors, 'error')}, ${countOf(findings.length - errors, 'warning')}.`);
  return errors > 0 ? 1 : 0;
}
