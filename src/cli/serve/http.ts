import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf } from '../../lib/errors.ts';

export interface Page {
  status: number;
  body: string;
  type?: string;
}

export const healthPage = (isWell: boolean): Page =>
  isWell ? { status: 200, body: 'ok\n' } : { status: 503, body: 'not ok\n' };

/** A plain HTTP server for the kubelet and Prometheus, which have no client certificate to show. */
export function createPageServer(pages: Record<string, () => Page | Promise<Page>>): Server {
  const routes = new Map(Object.entries(pages));
  return createServer((request, response) => {
    const page = routes.get(request.url?.split('?')[0] ?? '')?.() ?? { status: 404, body: 'not found\n' };
    Promise.resolve(page).then(
      ({ status, body, type = 'text/plain' }) => response.writeHead(status, { 'Content-Type': type }).end(body),
      () => response.writeHead(500).end(),
    );
  });
}

/** Returns the port, which matters when 0 was asked for. `setting` is what moves it. */
export async function listen(server: Server, port: number, setting: string): Promise<number> {
  await once(server.listen(port), 'listening').catch((error: unknown) => {
    throw new Error(`Port ${port} cannot be used: ${messageOf(error)}. Choose another with ${setting}.`);
  });
  return (server.address() as AddressInfo).port;
}

/** Lets requests in flight finish, for `patience` milliseconds at most. */
export async function drain(server: Server, patience: number): Promise<void> {
  const timer = setTimeout(() => {
    server.closeAllConnections();
  }, patience);
  await new Promise((resolve) => server.close(resolve));
  clearTimeout(timer);
}
