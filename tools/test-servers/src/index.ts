export { startFaultProxy, type Fault, type FaultProxy, type ProxiedRequest } from './fault-proxy.js';
export { startMinio, type MinioServer } from './minio.js';
export { startMysql, type MysqlFlavour, type MysqlServer } from './mysql.js';
export { startPostgres, type PostgresServer } from './postgres.js';
export { programPath } from './programs.js';
export { freePort } from './server-process.js';
export { startTemporal, type TemporalServer } from './temporal.js';
