import { QuarrykitError } from '@quarrykit/objectstore';
import { FamilyRecorder } from '../changes/family-lines.js';
import { LineBuffer } from '../entities/line-buffer.js';
import { transformsFor, type Sink } from '../entities/transforms.js';
import type { Counts, TransformInput } from '../run/contract.js';
import { totalOf } from '../run/counts.js';
import { stampOf } from '../run/stamp.js';
import { readRawChunk, writeTransformedChunk } from './chunks.js';
import { connectorOf, type StepContext } from './context.js';
import { familiesNote, verdictsNote } from './notes.js';
import { Pace } from './pace.js';

/** Turns one raw chunk into the same chunk of `transformed/{typename}/`. */
export async function transformData(context: StepContext, input: TransformInput): Promise<Counts> {
  const { run, typename, chunkStart } = input;
  const transform = transformsFor(connectorOf(context, run).entities).get(typename);
  if (!transform) throw new QuarrykitError('UNKNOWN_KIND', `There is no transform for "${typename}".`);
  const mismatch = (problem: string): QuarrykitError =>
    new QuarrykitError('COUNT_MISMATCH', `Chunk ${chunkStart} of ${typename} ${problem}.`);

  const { count, result: counts } = await writeTransformedChunk(context, input, async (writer) => {
    const verdicts = await verdictsNote(context, run, transform.kind, chunkStart).read();
    const sink: Sink = {
      stamp: stampOf(run),
      lines: new LineBuffer(),
      families: new FamilyRecorder(typename),
      counts: {},
    };
    // The verdict in hand, and how many of its rows are done: they may span two batches.
    let [next, done] = [0, 0];
    const pace = new Pace();
    for await (const whole of readRawChunk(context, run, input))
      for (const batch of transform.split(whole)) {
        const write = transform.open(batch, sink);
        for (let start = 0; start < batch.numRows;) {
          if (next === verdicts.length) throw mismatch('has more rows than were reconciled');
          const [rows, links] = verdicts[next]!;
          const end = Math.min(start + rows - done, batch.numRows);
          if (links) write(start, end, links);
          done += end - start;
          start = end;
          if (done === rows) {
            next++;
            done = 0;
          }
          for (const block of sink.lines.take())
            await writer.writeLines(block, () => sink.lines.recycle(block));
          if (pace.isDue) await pace.giveWay(context.signal);
        }
      }
    if (next < verdicts.length) throw mismatch('has fewer rows than were reconciled');
    for (const block of sink.lines.takeAll()) await writer.writeLines(block);
    await familiesNote(context, run, typename, chunkStart).write(Buffer.concat(sink.families.finish()));
    return sink.counts;
  });

  if (count !== totalOf(counts))
    throw mismatch(`gave ${totalOf(counts)} entities, but ${count} were written`);
  context.onProgress?.({ step: 'transform', typename, chunk: chunkStart, count, done: true });
  return counts;
}
