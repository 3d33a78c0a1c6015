import { expect, test } from 'vitest';
import { quarrykit } from './quarrykit.js';

const unset = { CI: undefined, NO_COLOR: undefined, FORCE_COLOR: undefined, TERM: 'xterm' };
const terminal = {
  NODE_OPTIONS: `--import=data:text/javascript,import{WriteStream}from'node:tty';Object.assign(process.stderr,{isTTY:true,hasColors:WriteStream.prototype.hasColors})`,
};

test.each([
  ['a pipe', {}, 'error:'],
  ['a pipe in CI', { CI: 'true' }, 'error:'],
  ['a terminal', terminal, '\x1b[31merror:\x1b[39m'],
  ['a terminal with NO_COLOR', { ...terminal, NO_COLOR: '1' }, 'error:'],
])('only a terminal that wants colours gets them: %s', async (_, env, label) => {
  const { stderr } = await quarrykit(['extract', 'nonsense'], { env: { ...unset, ...env } });
  expect(stderr).toContain(`${label} The source URL`);
});
