import { installProgram, programNames, programPath } from './programs.js';

for (const name of programNames) {
  installProgram(name);
  programPath(name);
}
