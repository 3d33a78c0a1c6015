import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startMinio, startPostgres, startTemporal } from '@quarrykit/test-servers';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { runChaos } from '../dist/temporal/chaos.js';

const servers = await Promise.all([startPostgres(), startTemporal(), startMinio()]);
afterAll(() => Promise.all(servers.map((server) => server?.stop())));

test.skipIf(servers.includes(undefined))(
  'a run on two workers has exactly the right entities after every fault',
  async () => {
    const [postgres, temporal, minio] = servers;
    const scratch = mkdtempSync(join(tmpdir(), 'quarrykit-test-'));
    onTestFinished(() => rmSync(scratch, { recursive: true, force: true }));
    // Enough columns for two chunks.
    const columns = Array.from({ length: 1000 }, (_, index) => `c${index} int`).join();
    postgres.sql(
      'postgres',
      Array.from({ length: 60 }, (_, index) => `create table t${index} (${columns});`).join(''),
    );

    const url = postgres.url('postgres');
    const report = await runChaos({
      url,
      temporal,
      minio,
      scratch,
      outageMs: 1000,
      heartbeatTimeoutMs: 5000,
    });
    expect(report.found).toEqual(report.expected);
    expect(report.found.entities).toBe(60_062);
    expect(report.attempts.fetchColumns).toBeGreaterThanOrEqual(3);
    expect(report.attempts.transformData).toBeGreaterThanOrEqual(2);
  },
  300_000,
);
