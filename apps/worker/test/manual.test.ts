import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { program } from '../src/program.js';

const page = readFileSync(new URL('../../../docs/command.md', import.meta.url), 'utf8');
const leaves = (command) => (command.commands.length > 0 ? command.commands.flatMap(leaves) : [command]);
const missing = (names) => [...new Set(names)].filter((name) => !new RegExp(`\`${name}[\` ]`).test(page));

test('the manual has every command and option', () => {
  const names = leaves(program).flatMap((command) => [
    command.parent === program ? command.name() : `${command.parent.name()} ${command.name()}`,
    ...command.options.map(({ long }) => long),
  ]);
  expect(names.length).toBeGreaterThan(100);
  expect(missing(names)).toEqual([]);
});

test('the manual has every environment variable', () => {
  const source = new URL('../src/', import.meta.url);
  const names = readdirSync(source, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts'))
    .flatMap((file) => readFileSync(new URL(file, source), 'utf8').match(/\bQUARRYKIT_[A-Z_]*[A-Z]\b/g) ?? [])
    .filter((name) => !name.startsWith('QUARRYKIT_CREDENTIAL'));
  expect(names).toContain('QUARRYKIT_DEBUG');
  expect(missing(names)).toEqual([]);
});
