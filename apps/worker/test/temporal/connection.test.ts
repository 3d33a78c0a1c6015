import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createSecureServer, createServer } from 'node:http2';
import { join } from 'node:path';
import { startPostgres, startTemporal } from '@quarrykit/test-servers';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { quarrykit, scratch } from '../quarrykit.js';
import { createShop, startService } from './deployment.js';

const [postgres, temporal] = await Promise.all([startPostgres(), startTemporal()]);
afterAll(() => Promise.all([postgres?.stop(), temporal?.stop()]));

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  return `127.0.0.1:${server.address().port}`;
}

/** Passes gRPC calls on to Temporal, from clients that show the certificate. */
function tlsProxy(cert, key, onCall) {
  const onward = connect(`http://${temporal.address}`).on('error', () => undefined);
  onTestFinished(() => onward.destroy());
  return createSecureServer({ cert, key, ca: cert, requestCert: true }).on('stream', (stream, headers) => {
    onCall(headers);
    const call = onward.request({ ...headers, ':scheme': 'http' });
    for (const each of [stream, call]) each.on('error', () => undefined);
    let trailers = {};
    call.on('trailers', (sent) => (trailers = sent));
    stream.on('wantTrailers', () => stream.sendTrailers(trailers)).on('close', () => call.close());
    call.on('response', (sent) => {
      if (stream.destroyed) return;
      if ('grpc-status' in sent) return stream.respond(sent, { endStream: true });
      stream.respond(sent, { waitForTrailers: true });
      call.pipe(stream);
    });
    stream.pipe(call);
  });
}

test.skipIf(!postgres || !temporal)(
  'a run goes over mutual TLS with an API key, in a namespace, and reports over OTLP',
  async () => {
    const folder = scratch();
    const [cert, key] = [join(folder, 'cert.pem'), join(folder, 'key.pem')];
    const extensions = ['subjectAltName=DNS:temporal.test', 'basicConstraints=CA:FALSE'].flatMap((each) => [
      '-addext',
      each,
    ]);
    const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=temporal.test'.split(' ');
    execFileSync('openssl', [...request, ...extensions, '-out', cert, '-keyout', key], { stdio: 'pipe' });
    const keysSeen = new Set();
    const address = await listen(
      tlsProxy(readFileSync(cert), readFileSync(key), ({ authorization }) => keysSeen.add(authorization)),
    );
    let exported = '';
    const collector = await listen(
      createServer((call, answer) =>
        call.on('data', (bytes) => (exported += bytes)).on('end', () => answer.end()),
      ),
    );

    await temporal.command('operator', 'namespace', 'create', '-n', 'catalogs');
    const env = {
      TEMPORAL_NAMESPACE: 'catalogs',
      TEMPORAL_API_KEY: 'the-key',
      TEMPORAL_TLS_SERVER_NAME: 'temporal.test',
      TEMPORAL_TLS_SERVER_CA_CERT_PATH: cert,
      TEMPORAL_TLS_CLIENT_CERT_PATH: cert,
      TEMPORAL_TLS_CLIENT_KEY_PATH: key,
      QUARRYKIT_CREDENTIAL_SHOP: createShop(postgres),
    };
    const place = ['--temporal', address, '--store', join(folder, 'store')];
    const worker = await startService(['worker', ...place, '--otlp', `http://${collector}`], env);
    onTestFinished(() => worker.stop());
    expect(await quarrykit(['extract', 'credential:shop', ...place], { env })).toMatchObject({ code: 0 });
    expect([...keysSeen]).toEqual(['Bearer the-key']);
    expect(await temporal.command('workflow', 'count', '-n', 'catalogs')).toContain('Total: 1');
    await vi.waitFor(() => expect(exported).toContain('workflow_execution_time_seconds'), 20_000);
  },
);
