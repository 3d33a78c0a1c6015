/** Each job's contenders in Node. They work on `rows.parquet` and `rows.jsonl` in the current folder. */
import { DataframeType, FileReader, type Format, type Row } from '@quarrykit/io-core';
import { JsonFileReader, JsonFileWriter, jsonl } from '@quarrykit/io-json';
import { parquet, ParquetFileReader, ParquetFileWriter } from '@quarrykit/io-parquet';
import { tableFromIPC, tableToIPC, type Table } from 'apache-arrow';
import type { ParquetWriteOptions } from 'hyparquet-writer';
import { createReadStream } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { Sample } from './sample.js';

/** Finds what a contender gave. It is called after the clock has stopped. */
export type Outcome = () => Promise<Sample>;

/** Loads its libraries and input, and gives the work to time. */
type Contender = () => Promise<() => Promise<Outcome>>;

export interface Job {
  /** Ours first. */
  readonly contenders: Record<string, Contender>;
  /** Cases of io_peers.py. */
  readonly python: readonly string[];
  /** The contender or Python engine to beat, and how many times as fast as it we mean to be. */
  readonly target: readonly [peer: string, ratio: number];
}

const SLICE_ROWS = 10_000;
const arrow = { dataframeType: DataframeType.arrow };
/** The file or folder that a writer makes. It is removed between runs, with the clock stopped. */
export const OUTPUT = 'out';

const readTable = (): Promise<Table> => new ParquetFileReader({ path: 'rows.parquet', ...arrow }).read();
const readRows = (): Promise<Row[]> => new JsonFileReader({ path: 'rows.jsonl' }).read();

const tableOutcome =
  (table: Table): Outcome =>
  () =>
    Sample.of(table.batches);
const fileOutcome =
  (format: Format, path: string): Outcome =>
  () =>
    Sample.of(new FileReader(format, { path }).readBatches());

async function streamed(batches: AsyncIterable<readonly Row[]>): Promise<Outcome> {
  const sample = await Sample.of(batches);
  return () => Promise.resolve(sample);
}

function contender<Input>(
  prepare: () => Promise<Input> | Input,
  work: (input: Input) => Promise<Outcome>,
): Contender {
  return async () => {
    const input = await prepare();
    return () => work(input);
  };
}

const unprepared = (work: () => Promise<Outcome>): Contender => contender(() => undefined, work);

function writing(format: Format, input: () => Promise<object>): Contender {
  const Writer: typeof ParquetFileWriter = format === parquet ? ParquetFileWriter : JsonFileWriter;
  return contender(input, async (data) => {
    await Writer.use({ path: OUTPUT }, (writer) => writer.write(data));
    return fileOutcome(format, OUTPUT);
  });
}

async function* hyparquetRows(library: typeof import('hyparquet')): AsyncGenerator<Row[]> {
  const file = await library.asyncBufferFromFile('rows.parquet');
  const metadata = await library.parquetMetadataAsync(file);
  let rowStart = 0;
  for (const group of metadata.row_groups) {
    const rowEnd = rowStart + Number(group.num_rows);
    yield await library.parquetReadObjects({ file, metadata, rowStart, rowEnd });
    rowStart = rowEnd;
  }
}

async function* parsedLines(): AsyncGenerator<Row[]> {
  let rest = '';
  for await (const text of createReadStream('rows.jsonl', { encoding: 'utf8', highWaterMark: 2 ** 18 })) {
    const lines = (rest + (text as string)).split('\n');
    rest = lines.pop()!;
    yield lines.map((line) => JSON.parse(line) as Row);
  }
}

function* stringifiedLines(rows: readonly Row[]): Generator<string> {
  for (let start = 0; start < rows.length; start += SLICE_ROWS) {
    yield rows
      .slice(start, start + SLICE_ROWS)
      .map((row) => `${JSON.stringify(row)}\n`)
      .join('');
  }
}

export const jobs: Record<string, Job> = {
  'Rows → Parquet': {
    target: ['hyparquet-writer', 2.5],
    python: ['pandas rows>parquet'],
    contenders: {
      quarrykit: writing(parquet, readRows),
      'hyparquet-writer': contender(
        async () => {
          // It would store nested values as JSON text, so for those it is given a schema.
          const { asyncBufferFromFile, parquetMetadataAsync } = await import('hyparquet');
          const rows = await readRows();
          const isNested = Object.values(rows[0]!).some(
            (value) => typeof value === 'object' && value !== null,
          );
          const { schema } = await parquetMetadataAsync(await asyncBufferFromFile('rows.parquet'));
          const narrowed = schema.map((it) =>
            it.type === 'INT64'
              ? { name: it.name, repetition_type: it.repetition_type, type: 'INT32' as const }
              : it,
          );
          return { library: await import('hyparquet-writer'), rows, schema: isNested ? narrowed : undefined };
        },
        ({ library, rows, schema }) => {
          const columnData = Object.keys(rows[0]!).map((name) => ({
            name,
            data: rows.map((row) => row[name]),
          }));
          library.parquetWriteFile({
            filename: OUTPUT,
            columnData,
            schema: schema as ParquetWriteOptions['schema'],
          });
          return Promise.resolve(fileOutcome(parquet, OUTPUT));
        },
      ),
    },
  },
  'Parquet → rows': {
    target: ['hyparquet', 2],
    python: [],
    contenders: {
      quarrykit: unprepared(() => streamed(new ParquetFileReader({ path: 'rows.parquet' }).readBatches())),
      hyparquet: contender(
        () => import('hyparquet'),
        (library) => streamed(hyparquetRows(library)),
      ),
    },
  },
  'Parquet → Arrow': {
    target: ['parquet-wasm', 2],
    python: ['pandas parquet>table', 'pyarrow parquet>table', 'polars parquet>table'],
    contenders: {
      quarrykit: unprepared(async () => tableOutcome(await readTable())),
      'parquet-wasm': contender(
        () => import('parquet-wasm/node'),
        async (wasm) =>
          tableOutcome(tableFromIPC(wasm.readParquet(await readFile('rows.parquet')).intoIPCStream())),
      ),
    },
  },
  'Arrow → Parquet': {
    target: ['parquet-wasm', 1.3],
    python: ['pandas table>parquet', 'pyarrow table>parquet', 'polars table>parquet'],
    contenders: {
      quarrykit: writing(parquet, readTable),
      'parquet-wasm': contender(
        async () => ({ wasm: await import('parquet-wasm/node'), table: await readTable() }),
        async ({ wasm, table }) => {
          const snappy = new wasm.WriterPropertiesBuilder().setCompression(wasm.Compression.SNAPPY).build();
          await writeFile(OUTPUT, wasm.writeParquet(wasm.Table.fromIPCStream(tableToIPC(table)), snappy));
          return fileOutcome(parquet, OUTPUT);
        },
      ),
    },
  },
  'JSONL → Arrow': {
    target: ['pandas', 5],
    python: ['pandas jsonl>table', 'pyarrow jsonl>table', 'polars jsonl>table'],
    contenders: {
      quarrykit: unprepared(async () =>
        tableOutcome(await new JsonFileReader({ path: 'rows.jsonl', ...arrow }).read()),
      ),
    },
  },
  'Arrow → JSONL': {
    target: ['pandas', 5],
    python: ['pandas table>jsonl', 'polars table>jsonl'],
    contenders: { quarrykit: writing(jsonl, readTable) },
  },
  'JSONL → rows': {
    target: ['JSON.parse loop', 1 / 1.2],
    python: [],
    contenders: {
      quarrykit: unprepared(() => streamed(new JsonFileReader({ path: 'rows.jsonl' }).readBatches())),
      'JSON.parse loop': unprepared(() => streamed(parsedLines())),
    },
  },
  'Rows → JSONL': {
    target: ['JSON.stringify loop', 1 / 1.2],
    python: [],
    contenders: {
      quarrykit: writing(jsonl, readRows),
      'JSON.stringify loop': contender(readRows, async (rows) => {
        await writeFile(OUTPUT, stringifiedLines(rows));
        return fileOutcome(jsonl, OUTPUT);
      }),
    },
  },
};
