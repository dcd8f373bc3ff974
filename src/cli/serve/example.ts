import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { admit, parseReview } from './admission.ts';
import { createPageServer, drain, healthPage, listen } from './http.ts';
import type { CertificateReloader } from './reloader.ts';

export interface ExampleOptions {
  port: number;
  healthPort: number;
  /** How long to go on serving after being told to stop, while the Service's routes still lead here. */
  shutdownDelay: number;
  keepAlive: boolean;
}

export interface RunningExample {
  port: number;
  healthPort: number;
  shutDown(): Promise<void>;
}

/** An object and its old version, at the API server's limit of 3 MiB each, and the rest of the review. */
const MOST_BYTES = 7 * 1024 * 1024;
/** The longest timeout that a webhook can be given. */
const DRAIN_PATIENCE = 30_000;

async function respond(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const refuse = (status: number, why: string): void =>
    void response.writeHead(status, { Connection: 'close' }).end(`${why}\n`);
  if (request.method !== 'POST') {
    refuse(405, 'POST an AdmissionReview');
    return;
  }
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size <= MOST_BYTES) chunks.push(chunk);
  }
  if (size > MOST_BYTES) {
    refuse(413, `The body is over ${MOST_BYTES} bytes`);
    return;
  }
  const review = parseReview(Buffer.concat(chunks).toString());
  if (!review) {
    refuse(400, 'The body is not an AdmissionReview with a request.uid');
    return;
  }
  // The API server accepts only the version in which it has asked.
  const { apiVersion } = review;
  const answer = { apiVersion, kind: 'AdmissionReview', response: admit(review.request, request.url ?? '') };
  response.writeHead(200, { 'Content-Type': 'application/json' }).end(JSON.stringify(answer));
}

export async function startExample(reloader: CertificateReloader, options: ExampleOptions): Promise<RunningExample> {
  let isStopping = false;
  // Longer than the 90 s after which the API server drops an idle connection, so that we never close one under it.
  const server = createServer({ ...reloader.serverOptions(), keepAliveTimeout: 120_000 }, (request, response) => {
    if (isStopping || !options.keepAlive) response.setHeader('Connection', 'close');
    respond(request, response).catch(() => response.destroy());
  });
  reloader.attach(server);
  const health = createPageServer({ '/healthz': () => healthPage(true), '/readyz': () => healthPage(!isStopping) });
  return {
    port: await listen(server, options.port, '--port'),
    healthPort: await listen(health, options.healthPort, '--health-port'),
    async shutDown() {
      isStopping = true;
      await sleep(options.shutdownDelay);
      await Promise.all([drain(server, DRAIN_PATIENCE), drain(health, 0)]);
    },
  };
}
