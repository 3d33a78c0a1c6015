export { startPostgres, type PostgresServer } from './postgres.js';
export { programPath } from './programs.js';
export { freePort } from './server-process.js';
