import { once } from 'node:events';
import {
  createServer,
  request,
  type IncomingHttpHeaders,
  type IncomingMessage,
  type ServerResponse,
} from 'node:http';
import type { AddressInfo } from 'node:net';
import { loopback } from './server-process.js';

export interface ProxiedRequest {
  readonly method: string;
  /** The path and query, still percent-encoded. */
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  /** How much of the response's body was passed on. */
  responseBytes: number;
}

export type Fault =
  /** Breaks the connection while the request is arriving. The server never sees it. */
  | 'drop'
  /** Never answers. */
  | 'stall'
  /** The server does the work, but the connection breaks in place of its answer. */
  | 'lose-response'
  /** Passes on this many bytes of the response's body, then breaks the connection or goes quiet. */
  | { readonly after: number; readonly then: 'drop' | 'stall' }
  /** Answers in the server's place, with an S3 error of this code or with this body. */
  | {
      readonly status: number;
      readonly code?: string;
      readonly body?: string;
      readonly headers?: Record<string, string>;
    };

export interface FaultProxy {
  /** Use it in place of the server's endpoint. */
  readonly endpoint: string;
  readonly requests: ProxiedRequest[];
  /** Decides each request's fate. Undefined lets it through. */
  fault: (request: ProxiedRequest) => Fault | undefined;
  stop(): Promise<void>;
}

function relay(answer: IncomingMessage, response: ServerResponse, seen: ProxiedRequest, fault?: Fault): void {
  if (fault === 'lose-response') return void response.destroy();
  const cut = typeof fault === 'object' && 'after' in fault ? fault : undefined;
  response.writeHead(answer.statusCode ?? 502, answer.headers);
  answer.on('error', () => response.destroy());
  answer.on('data', (chunk: Buffer) => {
    const passed = chunk.subarray(0, (cut?.after ?? Infinity) - seen.responseBytes);
    seen.responseBytes += passed.length;
    if (passed.length === chunk.length) return void response.write(chunk);
    answer.removeAllListeners('data').removeAllListeners('end').pause();
    response.write(passed, () => cut?.then === 'drop' && response.destroy());
  });
  answer.on('end', () => response.end());
}

/** Stands between a client and an HTTP server on loopback, records the requests, and injects faults. */
export async function startFaultProxy(target: string): Promise<FaultProxy> {
  const server = createServer((incoming, response) => {
    const { method = 'GET', url = '/', headers } = incoming;
    const seen = { method, url, headers, responseBytes: 0 };
    proxy.requests.push(seen);
    const fault = proxy.fault(seen);
    if (fault === 'stall') return;
    if (fault === 'drop') return void response.destroy();
    if (typeof fault === 'object' && 'status' in fault) {
      const body = fault.body ?? `<Error><Code>${fault.code ?? ''}</Code><Message>Injected</Message></Error>`;
      incoming.resume().on('end', () => response.writeHead(fault.status, fault.headers).end(body));
      return;
    }
    const onward = request(target, { method, path: url, headers }, (answer) =>
      relay(answer, response, seen, fault),
    );
    onward.on('error', () => response.destroy());
    response.on('close', () => response.writableFinished || onward.destroy());
    incoming.pipe(onward);
  });
  await once(server.listen(0, loopback), 'listening');

  const proxy: FaultProxy = {
    endpoint: `http://${loopback}:${(server.address() as AddressInfo).port}`,
    requests: [],
    fault: () => undefined,
    async stop() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
  return proxy;
}
