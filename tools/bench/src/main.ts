import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import type { Suite } from './suite.js';

const suites: Record<string, () => Promise<{ run: Suite }>> = {
  sqlite: async () => ({ run: (await import('./suites/connectors.js')).onSqlite }),
  mariadb: async () => ({ run: (await import('./suites/connectors.js')).onMariadb }),
  mysql: async () => ({ run: (await import('./suites/connectors.js')).onMysql }),
  extract: () => import('./suites/extract.js'),
  'extract-shapes': async () => ({ run: (await import('./suites/extract.js')).onOtherShapes }),
  'start-up': async () => ({ run: (await import('./suites/extract.js')).startUp }),
  ids: () => import('./suites/ids.js'),
  temporal: () => import('./suites/temporal.js'),
  chaos: async () => ({ run: (await import('./suites/temporal.js')).runWithFaults }),
  frames: async () => ({ run: (await import('./suites/frames.js')).reading }),
  'frames-group-by': async () => ({ run: (await import('./suites/frames.js')).groupBy }),
  'frames-workflow': async () => ({ run: (await import('./suites/frames.js')).workflow }),
  io: () => import('./suites/io.js'),
  'io-shapes': async () => ({ run: (await import('./suites/io.js')).runOnOtherShapes }),
  report: () => import('./suites/report.js'),
  scale: () => import('./suites/scale.js'),
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    peers: { type: 'string', default: '../shared/bench' },
    rounds: { type: 'string', default: '3' },
    source: { type: 'string' },
  },
});

function peer(name: string): string {
  const path = resolve(values.peers, name);
  if (existsSync(path)) return path;
  throw new Error(`${path} is missing; name the folder of the Python peers with --peers.`);
}

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model ?? 'unknown processor'}`);
for (const name of positionals.length > 0 ? positionals : Object.keys(suites)) {
  const load = suites[name];
  if (!load) throw new Error(`There is no suite ${name}; choose from ${Object.keys(suites).join(', ')}.`);
  const scratch = mkdtempSync(join(tmpdir(), 'quarrykit-bench-'));
  try {
    await (await load()).run({ scratch, peer, rounds: Number(values.rounds), source: values.source });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
