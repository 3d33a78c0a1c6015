import { formatCount } from '@quarrykit/objectstore';
import type { Logger } from '@quarrykit/objectstore';
import type { Progress } from '@quarrykit/sql-extraction';
import { logColors, printable } from './output.js';

/** Shows a run on standard error: redrawn in place on a terminal, and a line for each finished stage elsewhere. */
export interface ProgressDisplay extends Disposable {
  readonly logger: Logger;
  readonly onProgress: (progress: Progress) => void;
}

const spinner = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';

function describe({ step, typename = '', count }: Progress): string {
  const subject = typename.replace(/^(extras|added)-/, '');
  if (step === 'preflight') return `Tables and views in scope: ${formatCount(count)}`;
  if (step === 'upload') return `Files uploaded: ${formatCount(count)}`;
  return step === 'fetch'
    ? `Fetched ${subject} rows: ${formatCount(count)}`
    : `Entities written: ${formatCount(count)}`;
}

export async function showProgress(): Promise<ProgressDisplay> {
  const { stderr } = process;
  const isLive = stderr.isTTY && process.env.TERM !== 'dumb';
  const screen = isLive ? (await import('log-update')).createLogUpdate(stderr) : undefined;
  const stages = new Map<string, Progress>();
  const written = new Map<string, number>();
  let lastLine = 0;

  let frame = 0;
  const draw = (): void => {
    const busy = logColors.cyan(spinner[frame++ % spinner.length]);
    const lines = [...stages.values()].map(
      (stage) => `${stage.done ? logColors.green('✓') : busy} ${describe(stage)}`,
    );
    if ([...stages.values()].every(({ done }) => done))
      lines.push(`${busy} ${stages.size > 0 ? 'Working' : 'Connecting'}`);
    screen?.(lines.join('\n'));
  };
  const timer = screen && setInterval(draw, 80);
  const log = (line: string): void => {
    screen?.clear();
    stderr.write(`${line}\n`);
    lastLine = Date.now();
  };

  return {
    logger: {
      debug: () => undefined,
      info: () => undefined,
      warn: (message) => log(`${logColors.yellow('warning:')} ${printable(message)}`),
    },
    onProgress(progress) {
      const { step, typename, chunk } = progress;
      let stage = progress;
      if (step === 'transform') {
        written.set(`${typename ?? ''}/${chunk ?? ''}`, progress.count);
        stage = { step, count: [...written.values()].reduce((sum, count) => sum + count), done: false };
      }
      stages.set(`${step}/${stage.typename ?? ''}`, stage);
      if (!screen && (stage.done || Date.now() - lastLine > 2000))
        log(describe(stage) + (stage.done ? '' : ' so far'));
    },
    [Symbol.dispose]() {
      clearInterval(timer);
      screen?.clear();
      screen?.done();
    },
  };
}
