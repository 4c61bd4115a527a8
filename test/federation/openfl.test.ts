import { expect, test } from 'vitest';
import { ADDRESSES, demandsOf, observed, openFl } from './support.js';

test('an envoy waits for the director, then dials it under the name of its own certificate', () => {
  expect(observed(openFl(), {}).unit('a', 'fl-envoy-a').entry.held?.facts).toHaveLength(2);
  const result = observed(openFl({}, { certificates: { 'director-cert': { commonName: 'fl.example.org' } } }));
  expect([result.errors, result.warnings]).toEqual([[], []]);
  expect(result.release('a').spec.values).toEqual({
    name: 'envoy-a',
    modules: {
      envoy: {
        ...{ directorFqdn: 'fl.example.org', directorIp: '203.0.113.5', directorPort: 50051, aggPort: 50052 },
        envoyConfigs: { shard_descriptor: { template: 'data.Shard' } },
      },
    },
  });
  expect(result.object('a', 'Certificate fl-envoy/envoy-cert').spec.commonName).toBe('envoy-a');
  expect(result.object('hub', 'Certificate fl-director/director-cert').spec.dnsNames).toEqual([
    'fl.example.org',
    'director',
  ]);
  expect(result.unit('hub', 'fl-director').entry.facts).toEqual([]);
});

test('a host name for the director is an error that asks for an IP, whether it is observed or stated', () => {
  const seen = observed(openFl(), { ...ADDRESSES, 'hub director director': ['lb.example', 50051] });
  const stated = observed(openFl({}, { addresses: { director: { host: 'lb.example', port: 50051 } } }));
  for (const result of [seen, stated]) {
    expect(JSON.stringify(result.errors)).toContain('an IP address');
    expect(result.release('a')).toBeUndefined();
  }
});

test('a stated IP stands in for the host of both ports', () => {
  const demands = [...demandsOf(openFl({}, { addresses: { director: { host: '192.0.2.7' } } })).values()];
  expect(demands.map(({ query }: any) => query.options.fixedHost)).toEqual(['192.0.2.7', '192.0.2.7']);
});

test("an envoy's registry credentials are a reference, which a patch hands to its pod", () => {
  const credentials = { server: 'registry.example.com', username: { key: 'user' }, password: { key: 'word' } };
  const result = observed(openFl({ registry: { credentials } }));
  expect(result.unit('a', 'fl-envoy-a-setup').entry.secrets).toMatchObject([
    { name: 'registrykeyopenfl', registry: credentials },
  ]);
  expect(result.templates('a')).toContainEqual({ spec: { imagePullSecrets: [{ name: 'registrykeyopenfl' }] } });
  expect(result.object('a', 'ConfigMap fl-envoy/envoy-python-configs').data).toEqual({
    'data.py': 'class Shard: pass\n',
  });
  expect(result.objects('a').map(({ kind }) => kind)).not.toContain('Secret');
  expect(Object.values(result.tree()).join()).not.toMatch(/\bauths?\b"?:|dockerconfigjson/);
});

test.each([
  [
    'a file name with a space',
    { shardDescriptor: { template: 'a.B', files: { 'my file.py': '' } } },
    'x',
    'my file.py',
  ],
  ['a name that YAML reads as a number', {}, '42', 'federation/invalid-name'],
])('refuses %s', (_case, envoy, name, expected) => {
  expect(JSON.stringify(observed(openFl(envoy, {}, name)).errors)).toContain(expected);
});

test('an aggregator at another host than the director is refused, since no envoy would use it', () => {
  const addresses = { director: { host: '192.0.2.1' }, aggregator: { host: '192.0.2.2' } };
  expect(observed(openFl({}, { addresses })).errors).toMatchObject([
    { message: expect.stringContaining('aggregator') },
  ]);
});
