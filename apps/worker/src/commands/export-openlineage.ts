import { openLineageEvents } from '@quarrykit/catalog-report';
import type { Invocation } from '../run-command.js';
import { jsonLine, printEach } from '../terminal/output.js';

export async function run({
  args: [folder],
  options: { namespace },
  signal,
}: Invocation<[run: string], { namespace?: string }>): Promise<number> {
  async function* lines(): AsyncGenerator<string> {
    for await (const event of openLineageEvents(folder, { namespace, signal })) yield jsonLine(event);
  }
  await printEach(lines(), signal);
  return 0;
}
