export { jsonl } from './format.js';
