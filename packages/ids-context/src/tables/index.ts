export { writeIdsTables, type TablesOptions, type WrittenTable } from './write-tables.js';
