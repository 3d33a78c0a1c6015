import { installProgram, programNames, programPath } from './programs.js';

// Installs the programs that the arguments name, or with none, all of them.
const asked = process.argv.slice(2);

for (const name of programNames.filter((each) => asked.length === 0 || asked.includes(each))) {
  installProgram(name);
  programPath(name);
}
