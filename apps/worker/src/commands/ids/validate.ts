import type { FoundDocument, Violation } from '@quarrykit/ids-context';
import { countOf, formatCount, isQuarrykitError } from '@quarrykit/objectstore';
import { pMapIterable } from 'p-map';
import type { Invocation } from '../../run-command.js';
import { jsonLine, print, printable } from '../../terminal/output.js';
import { documentsAt } from './schemas.js';

interface Options {
  readonly schema?: string;
  readonly json?: boolean;
}

async function examine({ file, read }: FoundDocument): Promise<{ file: string; violations: Violation[] }> {
  try {
    const { data, schema } = await read();
    return { file, violations: schema.violations(data) };
  } catch (error) {
    if (!isQuarrykitError(error) || error.retryable) throw error;
    return { file, violations: [{ path: '', message: error.message }] };
  }
}

export async function run({ args, options, signal }: Invocation<[string[]], Options>): Promise<number> {
  const documents = await documentsAt(args[0], options.schema, signal);
  let invalid = 0;
  for await (const { file, violations } of pMapIterable(documents, examine, { concurrency: 4 })) {
    if (violations.length > 0) invalid++;
    if (options.json) print(jsonLine({ file, valid: violations.length === 0, violations }));
    else for (const { path, message } of violations) print(printable(`${file}: ${path || '/'}: ${message}`));
  }
  if (!options.json)
    print(
      `${countOf(documents.length, 'document')}: ${formatCount(documents.length - invalid)} valid, ${formatCount(invalid)} invalid.`,
    );
  return invalid > 0 ? 1 : 0;
}
