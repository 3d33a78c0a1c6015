export { mysql } from './connector.js';
