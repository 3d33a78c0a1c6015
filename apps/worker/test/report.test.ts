import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { quarrykit, scratch } from './quarrykit.js';

test('the demo ends with a report, and its run can be reported again and exported', async () => {
  const cwd = scratch();
  const demo = await quarrykit(['demo'], { cwd });
  const [, run, report] = /^Output: (.*)\nReport: (.*)$/m.exec(demo.stdout);
  expect(report).toBe(join(cwd, 'quarrykit-data/demo.html'));

  const again = await quarrykit(['report', run, '--json'], { cwd });
  expect(JSON.parse(again.stdout)).toEqual({
    output: join(cwd, 'catalog.html'),
    bytes: statSync(report).size,
  });

  const exported = await quarrykit(['export', 'openlineage', run, '--namespace', 'n']);
  const events = exported.stdout.trimEnd().split('\n').map(JSON.parse);
  expect(events.filter(({ dataset }) => dataset?.namespace === 'n')).toHaveLength(16);
  expect(events.filter(({ job }) => job)).toHaveLength(4);

  for (const command of [['report'], ['export', 'openlineage']]) {
    expect(await quarrykit([...command, cwd])).toEqual({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining('not the folder of a finished run'),
    });
  }
});
