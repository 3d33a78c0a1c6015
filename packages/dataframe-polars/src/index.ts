export { polars } from './backend.js';
