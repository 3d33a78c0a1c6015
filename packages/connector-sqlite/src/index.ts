export { sqlite } from './connector.js';
