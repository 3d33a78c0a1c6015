import { installProgram, programNames, programPath } from './programs.js';

// Installs the programs that the arguments name, or with none, all of them.
const asked = process.argv.slice(2);
const unknown = asked.find((name) => !(programNames as string[]).includes(name));
if (unknown !== undefined)
  throw new Error(`There is no program ${unknown}; choose from ${programNames.join(', ')}.`);

for (const name of programNames.filter((each) => asked.length === 0 || asked.includes(each))) {
  installProgram(name);
  programPath(name);
}
