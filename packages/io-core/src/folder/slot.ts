import { posix } from 'node:path';
import { joinKey } from '@quarrykit/objectstore';
import type { Format } from '../format.js';

export interface SlotOptions {
  /** Fixes `i` in `chunk-{i}-part{j}`, and counts up `j`. */
  readonly chunkStart?: number;
  /** Fixes `j`, and counts up `i`. Together with `chunkStart`, it is where `j` starts. Default: 0. */
  readonly chunkPart?: number;
}

/** The run of file names in a folder that one writer owns. */
export interface Slot {
  /** `chunk-3`, `part-0` or `chunk-3-part-2`. */
  readonly name: string;
  /** Whether all of its files belong to one chunk. */
  readonly isOneChunk: boolean;
  /** The name of its nth file, without an extension. */
  stem(position: number): string;
  /** The `n` that gives this file name, if any does. */
  positionOf(fileName: string): number | undefined;
}

/** The `i` and `j` of a file that is named as our writers name them. */
export function numbersOf(fileName: string): { chunk: number; part: number } | undefined {
  const match = /(?:^|\/)chunk-(\d+)-part(\d+)\.[^/]+$/.exec(fileName);
  return match ? { chunk: Number(match[1]), part: Number(match[2]) } : undefined;
}

export function slotOf({ chunkStart, chunkPart = 0 }: SlotOptions): Slot {
  if (chunkStart === undefined) {
    return {
      name: `part-${chunkPart}`,
      isOneChunk: false,
      stem: (position) => `chunk-${position}-part${chunkPart}`,
      positionOf(fileName) {
        const numbers = numbersOf(fileName);
        return numbers?.part === chunkPart ? numbers.chunk : undefined;
      },
    };
  }
  return {
    name: `chunk-${chunkStart}${chunkPart ? `-part-${chunkPart}` : ''}`,
    isOneChunk: true,
    stem: (position) => `chunk-${chunkStart}-part${chunkPart + position}`,
    positionOf(fileName) {
      const numbers = numbersOf(fileName);
      return numbers?.chunk === chunkStart && numbers.part >= chunkPart
        ? numbers.part - chunkPart
        : undefined;
    },
  };
}

/** The slots to ask about a file, which spares listing the folder. */
export function likelyOwnersOf(fileName: string): string[] {
  const numbers = numbersOf(fileName);
  if (!numbers) return [];
  const { chunk: chunkStart, part: chunkPart } = numbers;
  const slots = [{ chunkStart }, { chunkPart }, { chunkStart, chunkPart }];
  return [...new Set(slots.map((options) => slotOf(options).name))];
}

// Bookkeeping starts with `_` at every level and has no data extension, so that other tools pass over it.

export function slotsKey(folder: string): string {
  return joinKey(folder, '_slots');
}

export function manifestKey(folder: string, format: Format, slot: string): string {
  return joinKey(slotsKey(folder), `_${format.name}-${slot}.manifest`);
}

/** The folder that a key is a manifest of, or undefined for any other key. */
export function folderOfManifest(key: string, format: Format): string | undefined {
  const isManifest = /(^|\/)_slots\/[^/]+\.manifest$/.test(key);
  if (!isManifest || !posix.basename(key).startsWith(`_${format.name}-`)) return undefined;
  return joinKey(posix.dirname(posix.dirname(key)));
}

/** Where a slot's attempts stage their files, relative to the folder. */
export function attemptsPath(format: Format, slot: string): string {
  return `_attempts/${format.name}-${slot}`;
}

export function hasExtensionOf(format: Format, name: string): boolean {
  const plain = name.toLowerCase().replace(/\.gz$/, '');
  return format.extensions.some((extension) => plain.endsWith(extension));
}

/** Whether readers pass over a path within a folder. As in Spark, `_x/` is hidden but `_x=1/` is a partition. */
export function isHidden(path: string): boolean {
  return /(^|\/)(\.|_[^/=]*(\/|$))/.test(path);
}

/** Whether a reader of this format takes a path within its folder for data. */
export function isDataFile(format: Format, path: string): boolean {
  return hasExtensionOf(format, path) && !isHidden(path);
}

export function relativeKey(folder: string, key: string): string {
  return folder === '' ? key : key.slice(folder.length + 1);
}
