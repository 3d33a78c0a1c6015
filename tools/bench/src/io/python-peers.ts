import { FileReader } from '@quarrykit/io-core';
import { jsonl } from '@quarrykit/io-json';
import { parquet } from '@quarrykit/io-parquet';
import { programPath } from '@quarrykit/test-servers';
import assert from 'node:assert/strict';
import { rm } from 'node:fs/promises';
import { measureProcess } from '../measure.js';
import type { SuiteContext } from '../suite.js';
import { Sample } from './sample.js';

/** Runs the cases of io_peers.py under its own clock, and afterwards saves what each one returned or wrote. */
const TIME_AND_KEEP = `import pathlib, runpy, sys, tempfile, uuid, pandas, polars, pyarrow, pyarrow.parquet
script, folder, *cases = sys.argv[1:]
folder = pathlib.Path(folder)
with tempfile.TemporaryDirectory() as unused:
    # Loading the script runs a command, and this one is the cheapest.
    sys.argv = [script, 'make', unused, '1']
    measure = runpy.run_path(script)['measure']
median_ms = measure.__globals__['median_ms']

def time_and_keep(work):
    last = []
    milliseconds = median_ms(lambda: (last.clear(), last.append(work())))
    result, path = last[0], folder / uuid.uuid4().hex
    if isinstance(result, pandas.DataFrame): result = pyarrow.Table.from_pandas(result)
    if isinstance(result, polars.DataFrame): result = result.to_arrow()
    if result is None: (folder / 'peer.out').rename(path)
    else: pyarrow.parquet.write_table(result, path)
    return {'milliseconds': milliseconds, 'path': str(path)}

measure.__globals__['median_ms'] = time_and_keep
measure(folder, *cases)`;

/** pandas writes ten decimal places of a float in JSON, and reads the last digits only roughly. */
const PANDAS_JSON_TOLERANCE = 1e-10;

/** The seconds that each case takes. Fails unless each gives the rows of `expected`. */
export async function timePythonPeers(
  { peer, scratch }: SuiteContext,
  cases: readonly string[],
  expected: Sample,
): Promise<Map<string, number>> {
  const { stdout } = await measureProcess([
    programPath('python')!,
    '-c',
    TIME_AND_KEEP,
    peer('io_peers.py'),
    scratch,
    ...cases,
  ]);
  const results = JSON.parse(stdout!) as Record<string, { milliseconds: number; path: string }>;
  const seconds = new Map<string, number>();
  for (const [name, { milliseconds, path }] of Object.entries(results)) {
    const sample = await Sample.of(
      new FileReader(name.endsWith('>jsonl') ? jsonl : parquet, { path }).readBatches(),
    );
    const tolerance = /^pandas .*jsonl/.test(name) ? PANDAS_JSON_TOLERANCE : 0;
    assert(sample.isWithin(tolerance, expected), `${name} gave other rows`);
    await rm(path);
    seconds.set(name, milliseconds / 1000);
  }
  return seconds;
}
