// Hundreds of clusters on one real API server: a proxy shows each context a namespace of its own as `kube-system`.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Agent, createServer, request } from 'node:https';
import type { AddressInfo } from 'node:net';
import { kubeconfigFor, type ApiServer } from '../scripts/control-plane.js';

export const NAMESPACE = 'kube-system';

/** Writes a kubeconfig with a context for each name, and returns the way to stop the proxy. */
export async function virtualClusters(server: ApiServer, names: string[], kubeconfig: string): Promise<() => void> {
  const items = names.map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: `of-${name}` } }));
  server.kubectl(['create', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  const cert = readFileSync(server.certFile);
  const agent = new Agent({ keepAlive: true, ca: cert, maxSockets: 32 });

  async function forward(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const [, cluster, path = ''] = /^\/([^/]+)(.*)$/.exec(incoming.url ?? '') ?? [];
    const own = `of-${cluster}`;
    const namespaced = path.includes('/namespaces/') ? path : path.replace(/\/\w+\?/, `/namespaces/${NAMESPACE}$&`);
    const body = (await textOf(incoming)).replaceAll(NAMESPACE, own);
    const headers = { ...incoming.headers, 'accept-encoding': 'identity', 'content-length': Buffer.byteLength(body) };
    const url = server.url + namespaced.replace(NAMESPACE, own);
    const sent = request(url, { method: incoming.method, headers, agent }).end(body);
    const [reply] = (await once(sent, 'response')) as [IncomingMessage];
    outgoing.writeHead(reply.statusCode ?? 502).end((await textOf(reply)).replaceAll(own, NAMESPACE));
  }

  const proxy = createServer({ cert, key: readFileSync(server.keyFile) }, (incoming, outgoing) => {
    forward(incoming, outgoing).catch(() => outgoing.destroy());
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const { port } = proxy.address() as AddressInfo;
  const contexts = names.map((name) => ({ ...server, name, url: `https://127.0.0.1:${port}/${name}` }));
  writeFileSync(kubeconfig, kubeconfigFor(contexts));
  return () => {
    proxy.close().closeAllConnections();
    agent.destroy();
  };
}

async function textOf(stream: IncomingMessage): Promise<string> {
  return Buffer.concat(await stream.toArray()).toString();
}
