import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Agent, createServer, request } from 'node:https';
import type { AddressInfo } from 'node:net';
import type { TLSSocket } from 'node:tls';
import type { ApiServer } from '../../scripts/control-plane.js';
import { afterFile } from '../support/cleanup.js';

export interface Seen {
  readonly method: string;
  readonly url: string;
  readonly token: string | undefined;
  /** The fingerprint of the client's certificate. */
  readonly certificate: string | undefined;
  readonly at: number;
  /** Neither a read nor a dry run. */
  readonly writes: boolean;
}

/** `drop` hangs up before the server sees the request, and `lose` after it has acted on it. */
export type Fault = 'hang' | 'drop' | 'lose' | { status: number; headers?: Record<string, string> } | undefined;

/** Stands in front of a test's API server, recording each request and failing those it is told to. */
export async function startProxy(server: ApiServer) {
  const cert = readFileSync(server.certFile);
  const agent = new Agent({ keepAlive: true, ca: cert });
  const handled: Promise<unknown>[] = [];
  const proxy = {
    url: '',
    seen: [] as Seen[],
    connections: 0,
    mostAtOnce: 0,
    /** Resolves when the server has answered all that was sent, even by a client that has since died. */
    drained: () => Promise.all(handled),
    fault: (_request: Seen): Fault | Promise<Fault> => undefined,
  };
  let open = 0;

  async function handle(incoming: IncomingMessage, outgoing: ServerResponse) {
    const { method = '', url = '', headers } = incoming;
    const writes = method !== 'GET' && !url.includes('dryRun=All');
    const certificate = (incoming.socket as TLSSocket).getPeerCertificate().fingerprint256;
    const token = headers.authorization?.slice('Bearer '.length);
    const seen = { method, url, writes, token, certificate, at: Date.now() };
    proxy.seen.push(seen);
    proxy.mostAtOnce = Math.max(proxy.mostAtOnce, ++open);
    outgoing.on('close', () => open--);
    const body = Buffer.concat(await incoming.toArray());
    const fault = await proxy.fault(seen);
    if (fault === 'hang') return;
    if (fault === 'drop') return outgoing.destroy();
    if (typeof fault === 'object') return outgoing.writeHead(fault.status, fault.headers).end('injected');
    const options = { method, agent, headers: { ...headers, authorization: `Bearer ${server.token}` } };
    const forwarded = request(server.url + url, options, (reply) => {
      if (fault === 'lose') reply.resume().on('end', () => outgoing.destroy());
      else reply.pipe(outgoing.writeHead(reply.statusCode!, reply.headers));
    });
    await once(forwarded.on('error', () => outgoing.destroy()).end(body), 'response');
  }

  const tls = { cert, key: readFileSync(server.keyFile), requestCert: true, rejectUnauthorized: false };
  const listener = createServer(tls, (incoming, outgoing) => {
    handled.push(handle(incoming, outgoing).catch(() => outgoing.destroy()));
  });
  listener.on('secureConnection', () => proxy.connections++);
  await new Promise<void>((resolve) => listener.listen(0, '127.0.0.1', resolve));
  proxy.url = `https://127.0.0.1:${(listener.address() as AddressInfo).port}`;
  afterFile(() => {
    listener.close().closeAllConnections();
    agent.destroy();
  });
  return proxy;
}
