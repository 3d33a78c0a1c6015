export { extractCatalog, type ExtractedCatalog } from './extract-catalog.js';
