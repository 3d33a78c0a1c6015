import { readFileSync } from 'node:fs';
import { messageOf, QuarrykitError } from '@quarrykit/objectstore';
import { Client, Connection, type TLSConfig } from '@temporalio/client';

export interface TemporalOptions {
  /** `host:port`. */
  readonly temporal: string;
  readonly namespace?: string;
  readonly taskQueue?: string;
}

interface ConnectionSettings {
  readonly address: string;
  readonly apiKey: string | undefined;
  readonly tls: TLSConfig | boolean;
}

export const namespaceOf = ({ namespace }: TemporalOptions): string =>
  namespace ?? process.env.TEMPORAL_NAMESPACE ?? 'default';

/** From the variables that Temporal's own command reads. An API key or a certificate turns TLS on. */
function connectionSettings(address: string): ConnectionSettings {
  const { env } = process;
  const [ca, crt, key] = ['SERVER_CA_CERT', 'CLIENT_CERT', 'CLIENT_KEY'].map((name) => {
    const path = env[`TEMPORAL_TLS_${name}_PATH`];
    return path ? readFileSync(path) : undefined;
  });
  if (!crt !== !key)
    throw new Error('set both TEMPORAL_TLS_CLIENT_CERT_PATH and TEMPORAL_TLS_CLIENT_KEY_PATH');
  const apiKey = env.TEMPORAL_API_KEY === '' ? undefined : env.TEMPORAL_API_KEY;
  const usesTls = env.TEMPORAL_TLS ? !/^(false|0)$/i.test(env.TEMPORAL_TLS) : Boolean(apiKey ?? ca ?? crt);
  const tls = {
    serverRootCACertificate: ca,
    clientCertPair: crt && key && { crt, key },
    serverNameOverride: env.TEMPORAL_TLS_SERVER_NAME,
  };
  return { address, apiKey, tls: usesTls && tls };
}

/** Opens a client's or a worker's connection. */
export async function connectWith<C>(
  connect: (settings: ConnectionSettings) => Promise<C>,
  { temporal }: TemporalOptions,
): Promise<C> {
  try {
    return await connect(connectionSettings(temporal));
  } catch (cause) {
    throw new QuarrykitError(
      'TEMPORAL_UNAVAILABLE',
      `Could not connect to Temporal at ${temporal}: ${messageOf(cause)}. For one on this machine, run: temporal server start-dev`,
      { cause, retryable: true },
    );
  }
}

/** Connects now, or `lazily` at the first call. */
export async function connectClient(
  options: TemporalOptions,
  { lazily = false } = {},
): Promise<Client & AsyncDisposable> {
  const connection = await connectWith(
    async (settings) => (lazily ? Connection.lazy(settings) : Connection.connect(settings)),
    options,
  );
  const client = new Client({ connection, namespace: namespaceOf(options) });
  return Object.assign(client, { [Symbol.asyncDispose]: () => connection.close() });
}

const patienceMs = 5000;

/** Fails soon when Temporal is away, where any other call would be retried for most of a minute. */
export async function checkTemporal(client: Client): Promise<void> {
  const { namespace } = client.options;
  try {
    await client.withDeadline(Date.now() + patienceMs, () =>
      client.workflowService.describeNamespace({ namespace }),
    );
  } catch (cause) {
    const problem = `Temporal does not answer for the namespace ${namespace}: ${messageOf(cause)}`;
    throw new QuarrykitError('TEMPORAL_UNAVAILABLE', problem, { cause, retryable: true });
  }
}
