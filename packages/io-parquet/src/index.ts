export { parquet } from './format.js';
