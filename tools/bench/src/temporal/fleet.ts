import { startFaultProxy, type FaultProxy, type MinioServer } from '@quarrykit/test-servers';
import { startWorker, type WorkerProcess } from './worker-process.js';

interface Trap {
  readonly folder: string;
  readonly spring: (worker: WorkerProcess) => void;
}

/** Workers that each reach MinIO through a proxy of their own, which tells who is writing what. */
export class Fleet implements AsyncDisposable {
  readonly #members: { worker: WorkerProcess; proxy: FaultProxy }[] = [];
  #trap?: Trap;

  constructor(
    private readonly minio: MinioServer,
    private readonly scratch: string,
    private readonly args: readonly string[],
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  async add(): Promise<void> {
    const proxy = await startFaultProxy(this.minio.endpoint);
    const env = { ...this.env, ...this.minio.env, AWS_ENDPOINT_URL: proxy.endpoint };
    const worker = await startWorker(this.scratch, this.args, env);
    this.#members.push({ worker, proxy });
    proxy.fault = ({ method, url }) => {
      const trap = this.#trap;
      if (!trap || !url.includes(trap.folder) || !url.includes('.staged') || !/PUT|POST/.test(method))
        return undefined;
      if (worker.child.killed) return undefined;
      this.#trap = undefined;
      trap.spring(worker);
      return undefined;
    };
  }

  /** Does something to the next worker that stages a file in the folder, before the store has heard of that file. */
  catchWriting(folder: string, strike: (worker: WorkerProcess) => unknown): Promise<WorkerProcess> {
    return new Promise((resolve) => {
      const spring = (worker: WorkerProcess): void => {
        strike(worker);
        resolve(worker);
      };
      this.#trap = { folder, spring };
    });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all(this.#members.flatMap(({ worker, proxy }) => [worker.stop(), proxy.stop()]));
  }
}
