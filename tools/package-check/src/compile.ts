import assert from 'node:assert/strict';
import ts from 'typescript';
import type { Consumer } from './consumer.js';

export const nodeTypes = '@types/node@20';

/** The first TypeScript example of a page. */
export function firstExample(markdown: string): string {
  const code = /^```ts.*?\n(.*?)^```$/ms.exec(markdown)?.[1];
  assert.ok(code, 'The page has no example.');
  return code;
}

/**
 * Compiles a consumer's file under strict settings, and gives the path of the JavaScript. Our own declarations are
 * checked too, which `skipLibCheck` would not do: there, an import that is not installed silently becomes `any`.
 */
export function compile(consumer: Consumer, name: string, code: string): string {
  const options: ts.CompilerOptions = {
    strict: true,
    noUncheckedIndexedAccess: true,
    verbatimModuleSyntax: true,
    target: ts.ScriptTarget.ES2023,
    module: ts.ModuleKind.NodeNext,
    lib: ['lib.es2023.d.ts', 'lib.esnext.disposable.d.ts'],
    types: ['node'],
  };
  const host = { ...ts.createCompilerHost(options), getCurrentDirectory: () => consumer.folder };
  const path = consumer.write(`${name}.ts`, code);
  const program = ts.createProgram([path], options, host);
  const errors = program
    .getSourceFiles()
    .filter(({ fileName }) => fileName === path || /node_modules\/@quarrykit\/[^/]+\/dist\//.test(fileName))
    .flatMap((file) => ts.getPreEmitDiagnostics(program, file));
  assert.equal(ts.formatDiagnostics(errors, host), '');
  program.emit();
  return path.replace(/\.ts$/, '.js');
}
