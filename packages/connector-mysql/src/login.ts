import { connect, type Socket } from 'node:net';
import { userInfo } from 'node:os';
import { hasCode } from '@quarrykit/objectstore';
import { readParameterFile } from '@quarrykit/sql-extraction';
import mysql2, { type Connection, type SslOptions } from 'mysql2';
import { connectError } from './errors.js';
import type { MysqlUrl } from './url.js';

export interface Login {
  readonly connection: Connection;
  /** Destroying it hangs up at once, which the driver's own `destroy` does not. */
  readonly socket: Socket;
}

async function tlsOf(url: MysqlUrl): Promise<SslOptions | undefined> {
  const { sslMode } = url;
  if (sslMode === 'disabled' || url.socket) return undefined;
  const [ca, cert, key] = await Promise.all(
    ['ca', 'cert', 'key'].map((name) => readParameterFile(`ssl-${name}`, url.parameters.get(`ssl${name}`))),
  );
  return {
    ca,
    cert,
    key,
    rejectUnauthorized: sslMode.startsWith('verify') || ca !== undefined,
    // The system's authorities sign for anyone, so against them the host's name is always checked.
    verifyIdentity: sslMode === 'verify_identity' || (sslMode === 'verify_ca' && !ca),
  };
}

async function dial(url: MysqlUrl, ssl: SslOptions | undefined, signal: AbortSignal): Promise<Login> {
  signal.throwIfAborted();
  const { host, port } = url;
  const socket = url.socket
    ? connect(url.socket)
    : connect({ host, port, noDelay: true, keepAlive: true, keepAliveInitialDelay: 30_000 });
  // The driver tells TLS nothing of a host that is an IP address, and Node then checks the certificate for `localhost`.
  Object.assign(socket, { _host: host });
  const hangUp = (): void => void socket.destroy();
  signal.addEventListener('abort', hangUp);
  try {
    const connection = mysql2.createConnection({
      stream: socket,
      host,
      port,
      user: url.user ?? userInfo().username,
      password: url.password,
      database: url.database,
      ssl,
      charset: 'utf8mb4_general_ci',
      connectTimeout: 1000 * url.connectSeconds,
      // With LOCAL_FILES, a server may answer any query by asking for a file of the client's.
      flags: ['-LOCAL_FILES'],
      // Tokens and directory logins need the password itself, which only a server that has proved itself may have.
      enableCleartextPlugin: Boolean(ssl?.rejectUnauthorized ?? url.socket),
      allowPublicKeyRetrieval:
        url.socket !== undefined || url.parameters.get('allowpublickeyretrieval') === 'true',
      jsonStrings: true,
    });
    // The listener stays: a connection lost later also fails the running query, or the next one.
    await new Promise((resolve, reject) => connection.on('error', reject).on('connect', resolve));
    return { connection, socket };
  } catch (error) {
    hangUp();
    throw error;
  } finally {
    signal.removeEventListener('abort', hangUp);
  }
}

export async function login(url: MysqlUrl, signal: AbortSignal): Promise<Login> {
  try {
    const ssl = await tlsOf(url);
    return await dial(url, ssl, signal).catch((error: unknown) => {
      // This refusal comes before any password is sent, so a wrong one is never tried twice.
      const mayBePlain = url.sslMode === 'preferred' && !ssl?.rejectUnauthorized;
      if (!mayBePlain || !hasCode(error, 'HANDSHAKE_NO_SSL_SUPPORT')) throw error;
      return dial(url, undefined, signal);
    });
  } catch (error) {
    throw connectError(error, url);
  }
}
