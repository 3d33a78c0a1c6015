import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { startMinio, startTemporal } from '@quarrykit/test-servers';
import { withCatalogs } from '../catalog.js';
import { compare, measureProcess, quarrykit, type Measurement } from '../measure.js';
import type { SuiteContext } from '../suite.js';
import { runChaos } from '../temporal/chaos.js';
import { digestOf } from '../temporal/digest.js';
import { startWorker } from '../temporal/worker-process.js';

const catalogs = { '50 schemas of 1,000 tables': [] };

async function besideEmbedded(
  { scratch, rounds }: SuiteContext,
  url: string,
  address: string,
): Promise<void> {
  const env = { QUARRYKIT_CREDENTIAL_SOURCE: url };
  const outputs = new Map<string, string>();
  const afresh = async (store: string, ...args: string[]): Promise<Measurement> => {
    rmSync(store, { recursive: true, force: true });
    const command = [...quarrykit, 'extract', 'credential:source', '--store', store, '--json', ...args];
    const measured = await measureProcess(command, env);
    outputs.set(store, (JSON.parse(measured.stdout!) as { output: string }).output);
    return measured;
  };
  const [local, shared] = [join(scratch, 'embedded'), join(scratch, 'shared')];
  // The command's own memory would say nothing of the worker's.
  const onTemporal = async (): Promise<Measurement> => ({
    seconds: (await afresh(shared, '--temporal', address)).seconds,
  });

  const worker = await startWorker(scratch, ['--temporal', address, '--store', shared], env);
  try {
    await onTemporal();
    await compare('Extraction on Temporal', rounds, {
      'quarrykit extract': () => afresh(local),
      'the same on Temporal, one warm worker': onTemporal,
    });
  } finally {
    await worker.stop();
  }
  const [embedded, remote] = await Promise.all([local, shared].map((store) => digestOf(outputs.get(store)!)));
  assert.deepEqual(remote, embedded, 'The entities differ');
  console.log(`  Both gave the same ${embedded!.entities.toLocaleString('en')} entities.`);
}

export async function run(context: SuiteContext): Promise<void> {
  const temporal = await startTemporal();
  assert(temporal);
  await withCatalogs(context, catalogs, (_, url) => besideEmbedded(context, url, temporal.address)).finally(
    () => temporal.stop(),
  );
}

export async function runWithFaults(context: SuiteContext): Promise<void> {
  const [temporal, minio] = await Promise.all([startTemporal(), startMinio()]);
  assert(temporal && minio);
  await withCatalogs(context, catalogs, async (_, url) => {
    const report = await runChaos({ url, temporal, minio, scratch: context.scratch, outageMs: 10_000 });
    console.log('\nTwo workers on MinIO, with the database connection killed and MinIO away for 10 s');
    for (const [how, { freed, resumed }] of Object.entries(report.takeovers))
      console.log(
        `  A worker was ${how}: steps freed in ${freed.toFixed(0)} s, running in ${resumed.toFixed(0)} s`,
      );
    for (const [step, attempt] of Object.entries(report.attempts))
      console.log(`  ${step} took up to ${attempt} attempts`);
    assert.deepEqual(report.found, report.expected, 'The entities differ');
    const entities = report.found.entities.toLocaleString('en');
    console.log(
      `  It gave the same ${entities} entities as a run without faults, in ${report.seconds.toFixed(0)} s.`,
    );
  }).finally(() => Promise.all([temporal.stop(), minio.stop()]));
}
