import { JsonFileWriter } from '@quarrykit/io-json';
import { joinKey, listObjects } from '@quarrykit/objectstore';
import type { Run } from '../run/contract.js';
import { stampOf } from '../run/stamp.js';
import type { StepContext } from '../steps/context.js';
import { removedEntity } from './coverage.js';
import { byKey, countMembers, keyOf, membersOf, type Family } from './families.js';
import { changeKinds, type Patch } from './patch.js';

/** What a transform wrote into one chunk of an output, in the order of its lines. */
export interface ChunkFamilies {
  readonly typename: string;
  readonly chunk: number;
  readonly pieces: readonly Family[];
}

/** The numbers, in order, of a chunk's lines that hold the wanted members. */
function linesOf({ pieces }: ChunkFamilies, wanted: ReadonlyMap<string, Family>): number[] {
  const parsed = new Map<Family, Map<string, string>>();
  const lines: number[] = [];
  let line = 0;
  for (const piece of pieces) {
    const family = wanted.get(keyOf(piece));
    if (!family) {
      line += countMembers(piece[3]);
      continue;
    }
    const members = parsed.get(family) ?? parsed.set(family, membersOf(family[3])).get(family)!;
    for (const segment of membersOf(piece[3]).keys()) {
      if (members.has(segment)) lines.push(line);
      line++;
    }
  }
  return lines;
}

/** Copies lines as bytes. Parsing a whole chunk for its one changed column would cost more than writing it did. */
async function copyLines(
  context: StepContext,
  run: Run,
  { typename, chunk }: ChunkFamilies,
  lines: readonly number[],
  writer: JsonFileWriter,
): Promise<void> {
  const { store, signal } = context;
  const folder = joinKey(run.outputPath, 'transformed', typename);
  const files = (await listObjects(store, folder, { signal })).filter(({ key }) =>
    key.startsWith(`${folder}/chunk-${chunk}-part`),
  );
  let [line, next] = [0, 0];
  /** The start of a wanted line whose end is in the next block. */
  const partial: Buffer[] = [];
  for (const { key } of files) {
    for await (const block of store.get(key, { signal })) {
      const bytes = Buffer.from(block.buffer, block.byteOffset, block.length);
      const found: Buffer[] = [];
      for (let start = 0; start < bytes.length;) {
        const end = bytes.indexOf(0x0a, start) + 1;
        if (line === lines[next]) partial.push(bytes.subarray(start, end || undefined));
        if (end === 0) break;
        if (line++ === lines[next]) {
          found.push(...partial.splice(0));
          next++;
        }
        start = end;
      }
      if (found.length > 0) await writer.writeLines(Buffer.concat(found));
      if (next === lines.length) return;
    }
  }
}

/** Writes `changes/added/`, `changes/changed/` and `changes/removed/`, where there is something to write. */
export async function writeChanges(
  context: StepContext,
  run: Run,
  patch: Patch,
  chunks: readonly ChunkFamilies[],
): Promise<void> {
  const { store, signal, logger } = context;
  const stamp = stampOf(run);
  for (const kind of changeKinds.filter((each) => patch[each].length > 0)) {
    const options = { store, path: joinKey(run.outputPath, 'changes'), typename: kind, signal, logger };
    await JsonFileWriter.once(options, async (writer) => {
      if (kind === 'removed') {
        for (const [output, typeName, parent, members] of patch.removed) {
          const segments = [...membersOf(members).keys()];
          await writer.write(
            segments.map((segment) => ({ ...removedEntity([output, typeName, parent], segment, stamp) })),
          );
        }
        return;
      }
      const wanted = byKey(patch[kind]);
      for (const chunk of chunks) {
        const lines = linesOf(chunk, wanted);
        if (lines.length > 0) await copyLines(context, run, chunk, lines, writer);
      }
    });
  }
}
