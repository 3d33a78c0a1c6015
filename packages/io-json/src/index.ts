export { jsonl } from './format.js';
export { JsonFileReader } from './reader.js';
export { JsonFileWriter } from './writer.js';
