export { extractCatalog, type ExtractedCatalog } from './extract-catalog.js';
export { checkConnector, type CheckConnectorOptions } from './check-connector.js';
