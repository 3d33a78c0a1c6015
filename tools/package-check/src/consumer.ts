import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Tarball } from './tarballs.js';

/** A user's project: a folder outside the checkout, for which the tarballs stand in for the registry's packages. */
export class Consumer {
  constructor(
    readonly folder: string,
    private readonly tarballs: readonly Tarball[],
  ) {
    mkdirSync(folder);
    const overrides = Object.fromEntries(tarballs.map(({ name, path }) => [name, `file:${path}`]));
    this.write('package.json', JSON.stringify({ private: true, type: 'module', overrides }));
  }

  read(file: string): string {
    return readFileSync(join(this.folder, file), 'utf8');
  }

  /** Gives the file's path. */
  write(file: string, text: string): string {
    const path = join(this.folder, file);
    writeFileSync(path, text);
    return path;
  }

  /** Rejects unless the program exits with 0. */
  run(
    program: string,
    args: readonly string[],
    variables: NodeJS.ProcessEnv = {},
  ): Promise<{ stdout: string; stderr: string }> {
    return promisify(execFile)(program, args, { cwd: this.folder, env: { ...process.env, ...variables } });
  }

  /** The names of all that is installed, at any depth. */
  installed(): string[] {
    const { packages } = JSON.parse(this.read('package-lock.json')) as { packages: object };
    return Object.keys(packages).map((place) => place.replace(/^.*node_modules\//, ''));
  }

  async install(...specifiers: string[]): Promise<void> {
    const manifest = JSON.parse(this.read('package.json')) as { dependencies?: Record<string, string> };
    const dependencies = { ...manifest.dependencies };
    for (const specifier of specifiers) {
      const [name = '', range = '*'] = specifier.split(/(?!^)@/);
      const tarball = this.tarballs.find((each) => each.name === name);
      dependencies[name] = tarball ? `file:${tarball.path}` : range;
    }
    this.write('package.json', JSON.stringify({ ...manifest, dependencies }));
    await this.run('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund']);
  }
}
