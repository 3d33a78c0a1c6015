import { setFlagsFromString } from 'node:v8';

/** Node 20's V8 is set up for a server, which has minutes in which to repay its compiling. An extraction has seconds. */
const flags = [
  // The value of later releases. A small run would otherwise wait longer for the optimiser than for the Parquet codec.
  '--wasm-tiering-budget=13000000',
  // The hot loops call only small functions, and inlining larger ones takes a core from the database.
  '--max-inlined-bytecode-size=100',
  // The young generation reaches its usual full size in one step.
  '--semi-space-growth-factor=16',
];

/** Call it once the command has loaded: Node's own modules load more slowly after any change of flags. */
export function tuneEngineForOneRun(): void {
  if (process.versions.node.startsWith('20.')) for (const flag of flags) setFlagsFromString(flag);
}
