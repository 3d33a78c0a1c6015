export { postgres } from './connector.js';
