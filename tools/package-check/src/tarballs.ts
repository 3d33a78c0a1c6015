import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { checkPackage, createPackageFromTarballData } from '@arethetypeswrong/core';
import { problemAffectsResolutionKind } from '@arethetypeswrong/core/problems';
import { publint } from 'publint';
import { formatMessage } from 'publint/utils';

export const checkout = fileURLToPath(new URL('../../..', import.meta.url));

export interface Tarball {
  readonly name: string;
  readonly path: string;
  readonly files: readonly { readonly path: string }[];
}

/** Packs every package that would be published. */
export function packAll(folder: string): Tarball[] {
  const args = ['pack', '--json', '--workspace=packages', '--workspace=apps', `--pack-destination=${folder}`];
  const output = execFileSync('npm', args, { cwd: checkout, encoding: 'utf8' });
  const packed = JSON.parse(output) as (Tarball & { filename: string })[];
  return packed.map(({ name, filename, files }) => ({ name, path: join(folder, filename), files }));
}

/** What is missing from a tarball, and what publint and Are the Types Wrong find in it. */
export async function lintTarball({ path, files }: Tarball): Promise<string[]> {
  const bytes = new Uint8Array(readFileSync(path));
  const missing = ['LICENSE', 'README.md', 'CHANGELOG.md'].filter(
    (name) => !files.some((file) => file.path === name),
  );
  const { messages, pkg } = await publint({ pack: { tarball: bytes.buffer }, level: 'warning' });

  const analysis = await checkPackage(createPackageFromTarballData(bytes));
  if (!analysis.types) return ['It has no types.'];
  // The packages are ES modules, so only the resolutions that import them count.
  const typeProblems = analysis.problems.filter((problem) =>
    (['node16-esm', 'bundler'] as const).some((kind) =>
      problemAffectsResolutionKind(problem, kind, analysis),
    ),
  );
  return [
    ...missing.map((name) => `It has no ${name}.`),
    ...messages.map((message) => formatMessage(message, pkg) ?? message.code),
    ...typeProblems.map((problem) => JSON.stringify(problem)),
  ];
}
