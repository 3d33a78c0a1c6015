import { writeIdsTables } from '@quarrykit/ids-context/tables';
import { parquet } from '@quarrykit/io-parquet';
import { countOf, formatCount, hasCode, messageOf, openStore, QuarrykitError } from '@quarrykit/objectstore';
import { pMapIterable } from 'p-map';
import type { Invocation } from '../../run-command.js';
import { jsonLine, logColors, print, printable, printableLines } from '../../terminal/output.js';
import { documentsAt } from './schemas.js';

interface Options {
  readonly out: string;
  readonly schema?: string;
  readonly overwrite?: boolean;
  readonly json?: boolean;
}

export async function run({ args, options, signal }: Invocation<[string[]], Options>): Promise<number> {
  const { out, overwrite, json } = options;
  const documents = await documentsAt(args[0], options.schema, signal);
  const store = openStore(out);
  let tables;
  try {
    const reading = pMapIterable(documents, ({ read }) => read(), { concurrency: 4 });
    tables = await writeIdsTables(reading, {
      format: parquet,
      store,
      path: '',
      mode: overwrite ? 'overwrite' : 'create',
      signal,
    });
  } catch (cause) {
    if (hasCode(cause, 'SLOT_FINISHED'))
      throw new QuarrykitError(
        'SLOT_FINISHED',
        `${out} already holds these tables. Add --overwrite to replace them.`,
        { cause },
      );
    if (!hasCode(cause, 'IDS_INVALID')) throw cause;
    process.stderr.write(
      `${logColors.red('error:')} ${printableLines(messageOf(cause))}\nNo table was written.\n`,
    );
    return 1;
  }
  if (json)
    print(
      jsonLine({
        documents: documents.length,
        tables: tables.map((table) => ({ ...table, path: store.locate(table.name) })),
      }),
    );
  else {
    print(...tables.map(({ name, rows }) => `${formatCount(rows).padStart(12)}  ${name}`));
    print(
      `Wrote ${countOf(tables.length, 'table')} from ${countOf(documents.length, 'document')} to ${printable(out)}.`,
    );
  }
  return 0;
}
