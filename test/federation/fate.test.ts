import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { cleanName } from '../../src/constructs/federation/names.js';
import { Cluster, Fleet, type FatePartyProps } from '../../src/index.js';
import { synthesize } from '../../src/synth.js';
import { tryCompile } from '../support/fleet.js';
import { describeWith } from '../support/needs.js';
import { tempFolder, writeFiles } from '../support/project.js';
import { ADDRESSES, ALICE, BOB, demandsOf, emptyFleet, fate, observed } from './support.js';

const PULSAR = 'a pulsar-public-tls tls-port';
const both = { alice: ALICE, bob: BOB };
const sniOf = (result: ReturnType<typeof observed>) => result.modules('hub').trafficServer.route_table.sni;
const checksumOf = (result: ReturnType<typeof observed>) => result.templates('hub')[1].metadata.annotations;
const external = { nginx: { host: 'x.example', port: 9300 }, pulsar: { host: '2001:db8::1', port: 6651 } };

test.each([
  ['  Party_9999 (EU) ', 'party-9999-eu'],
  ['My Exchange', 'my-exchange'],
  ['Zürich Lab', 'z-rich-lab'],
  ['İzmir', 'izmir'],
])('the name %j becomes %s', (name, cleaned) => {
  expect(cleanName(name)).toBe(cleaned);
  expect(observed(fate({ [name]: ALICE })).release('a').spec.values.partyName).toBe(cleaned);
});

test("values that are undefined leave the federation's in place", () => {
  const result = observed(fate({ alice: { ...ALICE, values: { partyId: undefined, modules: { nginx: undefined } } } }));
  expect(result.release('a').spec.values).toMatchObject({
    partyId: '9999',
    modules: { nginx: { type: 'LoadBalancer' } },
  });
});

test('with an empty lock the exchange has no routes, and the parties wait', () => {
  const result = observed(fate(both), {});
  expect([result.errors, result.warnings, sniOf(result)]).toEqual([[], [], []]);
  expect(result.unit('a', 'fate-alice').entry.held?.facts).toHaveLength(2);
  expect(result.unit('b', 'fate-bob').entry.held).toBeDefined();
  expect(result.object('a', 'Certificate fate-alice/pulsar-cert')).toBeDefined();
});

test('with all facts there are routes in the order of the ids, whatever the order of declaration', () => {
  const result = observed(fate({ bob: BOB, alice: ALICE }));
  expect(result.modules('hub').nginx.route_table).toEqual({
    9999: { fateflow: [{ host: '198.51.100.9', http_port: 9300 }] },
    10000: { fateflow: [{ host: '198.51.100.11', http_port: 9300 }] },
  });
  expect(sniOf(result)).toEqual([
    { fqdn: '9999.fed.example.com', tunnelRoute: '198.51.100.10:6651' },
    { fqdn: '10000.fed.example.com', tunnelRoute: '198.51.100.12:6651' },
  ]);
  for (const cluster of ['a', 'b']) {
    expect(result.modules(cluster).nginx.exchange).toEqual({ ip: '203.0.113.1', httpPort: 9300, grpcPort: '' });
    expect(result.modules(cluster).pulsar.exchange).toEqual({
      ip: '203.0.113.2',
      port: 443,
      domain: 'fed.example.com',
    });
  }
  expect(result.tree()).toEqual(observed(fate(both)).tree());
});

test('a party with only one address known has no route yet', () => {
  const { [PULSAR]: unknown, ...rest } = ADDRESSES;
  expect(Object.keys(observed(fate(both), rest).modules('hub').nginx.route_table)).toEqual(['10000']);
});

test("a new Pulsar address changes only the SNI table and traffic-server's checksum", () => {
  const before = observed(fate(both)).tree();
  const after = observed(fate(both), { ...ADDRESSES, [PULSAR]: ['198.51.100.77', 6651] }).tree();
  const path = 'clusters/hub/fate-exchange/manifests.yaml';
  expect(Object.keys(after).filter((each) => after[each] !== before[each])).toEqual([path]);
  expect(after[path]!.split('\n').filter((line) => !before[path]!.includes(line))).toEqual([
    expect.stringContaining('config-checksum'),
    expect.stringContaining('198.51.100.77:6651'),
  ]);
});

test('a new nginx address restarts nothing', () => {
  const moved = observed(fate(both), { ...ADDRESSES, 'a nginx http': ['198.51.100.78', 9300] });
  expect(checksumOf(moved)).toEqual(checksumOf(observed(fate(both))));
});

test.each([
  ['removed', { bob: BOB }],
  ['retired', { ...both, alice: { ...ALICE, retire: 'delete' as const } }],
])('a party that is %s loses its routes, and traffic-server restarts', (_name, parties) => {
  const result = observed(fate(parties));
  expect(sniOf(result).map(({ fqdn }: any) => fqdn)).toEqual(['10000.fed.example.com']);
  expect(checksumOf(result)).not.toEqual(checksumOf(observed(fate(both))));
});

test('a party whose cluster is being deleted loses its routes', () => {
  const fleet = emptyFleet();
  new Cluster(fleet, 'gone', { retire: 'delete' });
  expect(sniOf(observed(fate({ alice: { ...ALICE, cluster: 'gone', addresses: external } }, {}, fleet)))).toEqual([]);
});

test.each([
  [undefined, 'never'],
  ['delete', 'allow'],
  ['existing', undefined],
] as const)('with the namespace policy %s its prune mark is %s', (namespacePolicy, mark) => {
  const result = observed(fate({ alice: { ...ALICE, namespacePolicy } }));
  expect(result.object('a', 'Namespace fate-alice')?.metadata.annotations['fleetc.dev/prune']).toBe(mark);
  expect(result.warnings).toEqual([]);
});

test("a party's certificate has the name, lifetime, encoding and file names that Pulsar needs", () => {
  const result = observed(fate(both));
  expect(result.object('a', 'Certificate fate-alice/pulsar-cert').spec).toMatchObject({
    secretName: 'pulsar-cert',
    commonName: '9999.fed.example.com',
    dnsNames: ['9999.fed.example.com'],
    duration: '8760h',
    privateKey: { algorithm: 'RSA', size: 2048, encoding: 'PKCS8' },
    issuerRef: { kind: 'ClusterIssuer', name: 'ca' },
  });
  expect(result.templates('a')[0].spec.volumes[0].secret.items).toEqual([
    { key: 'tls.crt', path: 'broker.cert.pem' },
    { key: 'tls.key', path: 'broker.key-pk8.pem' },
    { key: 'ca.crt', path: 'ca.cert.pem' },
  ]);
  expect(result.unit('a', 'fate-alice-setup').entry.readyWhen).toMatchObject([
    { kind: 'Certificate', name: 'pulsar-cert' },
  ]);
});

test('a ready-made certificate is a reference, and needs no issuer', () => {
  const certificates = { 'traffic-server-cert': { certificate: { key: 'c' }, key: { key: 'k' }, ca: { key: 'r' } } };
  const result = observed(fate({}, { issuer: undefined, exchange: { cluster: 'hub', certificates } }));
  expect(result.errors).toEqual([]);
  expect(result.unit('hub', 'fate-exchange-setup').entry).toMatchObject({
    readyWhen: [],
    secrets: [{ name: 'traffic-server-cert', data: { 'tls.crt': { key: 'c' }, 'tls.key': { key: 'k' } } }],
  });
});

test('an external party gets routes, and has no objects or facts', () => {
  const fleet = fate({ carol: { id: 1_000_000, addresses: external } });
  const result = observed(fleet);
  expect(result.modules('hub').nginx.route_table).toEqual({
    1000000: { fateflow: [{ host: 'x.example', http_port: 9300 }] },
  });
  expect(parse(`route: ${sniOf(result)[0].tunnelRoute}`)).toEqual({ route: '[2001:db8::1]:6651' });
  expect([demandsOf(fleet).size, result.objects('a'), result.objects('b')]).toEqual([0, [], []]);
});

test('a party of an external exchange needs no round', () => {
  const exchange = { addresses: { nginx: external.nginx, trafficServer: { host: '192.0.2.9', port: 443 } } };
  const result = observed(
    fate({ alice: { ...ALICE, values: { modules: { nginx: { type: 'ClusterIP' } } } } }, { exchange }),
    {},
  );
  expect(result.modules('a').nginx).toMatchObject({ type: 'ClusterIP', exchange: { ip: 'x.example' } });
  expect(result.objects('hub')).toEqual([]);
});

test.each([
  ['a name that cleans to nothing', { 联邦: ALICE }, {}, 'federation/invalid-name'],
  ['a name too long for Helm', { ['x'.repeat(54)]: ALICE }, {}, 'federation/invalid-name'],
  ['names that clean to the same', { 'A b': ALICE, a_B: BOB }, {}, 'input/duplicate-name'],
  ['two parties with one id', { alice: ALICE, bob: { ...BOB, id: 9999 } }, {}, 'federation/duplicate-id'],
  ['the id 0', { alice: { ...ALICE, id: 0 } }, {}, '0 is the exchange'],
  ['a shared namespace', { alice: { ...ALICE, cluster: 'hub', namespace: 'fate-exchange' } }, {}, 'shared-namespace'],
  ['parties with no exchange', both, { exchange: undefined }, 'give an exchange'],
  [
    'deleting the exchange before its parties',
    both,
    { exchange: { cluster: 'hub', retire: 'delete' } },
    'order/retired',
  ],
  [
    'an external party with one address',
    { carol: { id: 1, addresses: { nginx: external.nginx } } },
    {},
    'both addresses',
  ],
  ['no issuer', both, { issuer: undefined }, 'nothing issues'],
  ['a common name over 64 characters', both, { domain: `${'x'.repeat(56)}.example` }, 'over 64'],
  [
    "another name for Pulsar's certificate",
    { alice: { ...ALICE, certificates: { 'pulsar-cert': { commonName: 'x' } } } },
    {},
    'rely on',
  ],
  [
    'a password in values',
    { alice: { ...ALICE, values: { modules: { mysql: { password: 'hunter2' } } } } },
    {},
    'federation/password',
  ],
  [
    'a password in place of a reference',
    { alice: { ...ALICE, passwords: { mysql: 'hunter2' } } },
    {},
    'never the value itself',
  ],
  ['one password for all', { alice: { ...ALICE, passwords: 'hunter2' } }, {}, 'passwords is not valid'],
  ['credentials as text', both, { registry: { credentials: 'me:hunter2' } }, 'credentials is not valid'],
  ['credentials in a URL', both, { chartUrl: 'https://me:hunter2@charts.example' }, 'without credentials'],
  ['a template for an issuer', both, { issuer: { name: '{{ .clusterName }}-ca' } }, 'the name of an issuer'],
  ['a cluster that is undefined', { carol: { id: 1, cluster: undefined, addresses: external } }, {}, 'give a cluster'],
] as [string, Record<string, FatePartyProps>, object, string][])('refuses %s', (_name, parties, props, expected) => {
  const errors = JSON.stringify(observed(fate(parties, props)).errors);
  expect(errors).toContain(expected);
  expect(errors).not.toContain('hunter2');
});

test('warns of any other password among the values, without showing it', () => {
  const values = { modules: { rabbitmq: { default_pass: 'hunter2', bypass: 'x' }, python: [{ password: 'hunter2' }] } };
  const { warnings } = observed(fate({ alice: { ...ALICE, values } }));
  expect(warnings.map(({ message }) => message.split(' ')[2]).sort()).toEqual([
    'modules.python.0.password',
    'modules.rabbitmq.default_pass',
  ]);
  expect(JSON.stringify(warnings)).not.toContain('hunter2');
});

test("warns of the chart's own passwords, and of a port that the exchange does not tunnel to", () => {
  const parties = { alice: { ...ALICE, passwords: { ...ALICE.passwords, notebook: undefined } } };
  const { warnings } = observed(fate(parties), { ...ADDRESSES, [PULSAR]: ['198.51.100.10', 7000] });
  expect(warnings.map(({ code }) => code).sort()).toEqual(['federation/blocked-port', 'federation/default-password']);
});

const CHART = {
  'Chart.yaml': 'apiVersion: v2\nname: exchange\nversion: 1.0.0\n',
  'values.yaml': 'partyId: "1"\npartyName: x\nmodules: {}\n',
  'templates/all.yaml': `apiVersion: v1
kind: ConfigMap
metadata: { name: traffic-server-sni }
data: { sni: {{ toJson .Values.modules.trafficServer.route_table.sni | quote }} }
{{- range list "nginx" "traffic-server" }}
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: {{ . }} }
spec:
  selector: { matchLabels: { app: {{ . }} } }
  template:
    metadata: { labels: { app: {{ . }} } }
    spec:
      containers: [{ name: main, image: example.com/main }]
      volumes:
        - { name: sni, configMap: { name: traffic-server-sni } }
        - { name: traffic-server-cert-file, secret: { secretName: traffic-server-cert } }
{{- end }}
`,
};

describeWith(['helm'], 'a local chart', () => {
  test('is rendered with the same patches, and only traffic-server restarts', () => {
    const directory = tempFolder();
    writeFiles(`${directory}/chart`, CHART);
    const exchange = { cluster: 'hub', localChart: './chart' };
    const [one, two] = [{ alice: ALICE }, both].map((parties) =>
      observed(fate(parties, { exchange }, emptyFleet(directory))),
    );
    const workload = (result: typeof one, name: string) => result!.object('hub', `Deployment fate-exchange/${name}`);
    expect([two!.errors, two!.release('hub')]).toEqual([[], undefined]);
    expect(workload(two, 'traffic-server').spec.template.spec.volumes).toMatchObject([
      { name: 'sni' },
      { secret: { items: [{ path: 'proxy.cert.pem' }, { path: 'proxy.key.pem' }, { path: 'ca.cert.pem' }] } },
    ]);
    expect(workload(two, 'traffic-server').spec.template).not.toEqual(workload(one, 'traffic-server').spec.template);
    expect(workload(two, 'nginx')).toEqual(workload(one, 'nginx'));
  });

  test('that lacks a workload names the participant, and a missing one has only its own error', () => {
    const directory = tempFolder();
    const other = {
      'Chart.yaml': CHART['Chart.yaml'],
      'templates/a.yaml': '{ apiVersion: v1, kind: ConfigMap, metadata: { name: a } }',
    };
    writeFiles(`${directory}/chart`, other);
    const errorsFor = (localChart: string) =>
      tryCompile(
        fate({}, { exchange: { cluster: 'hub', localChart } }, emptyFleet(directory)),
      ).report.diagnostics.filter(({ severity }) => severity === 'error');
    expect(errorsFor('./chart')).toMatchObject([
      {
        message: 'the patch for the Deployment traffic-server of the exchange "exchange" of "fate" matches no object',
        fix: expect.stringContaining('a copy of the chart fate-exchange v1.11.1'),
      },
    ]);
    expect(errorsFor('./absent').map(({ code }) => code)).toEqual([expect.stringMatching(/^helm\//)]);
  });

  test('warns of a value that it does not know, until the participant lists it as the warning says', () => {
    const directory = tempFolder();
    writeFiles(`${directory}/chart`, CHART);
    const warningsWith = (knownValues?: string[]) => {
      const exchange = { cluster: 'hub', localChart: './chart', values: { extra: 1 }, knownValues };
      const { diagnostics } = tryCompile(fate({}, { exchange }, emptyFleet(directory))).report;
      return diagnostics.filter(({ message }) => message.endsWith('the value extra'));
    };
    expect(warningsWith()).toMatchObject([{ fix: expect.stringContaining('list it in knownValues') }]);
    expect(warningsWith(['extra'])).toEqual([]);
  });

  test('may be held, or retired', () => {
    const directory = tempFolder();
    writeFiles(`${directory}/chart`, CHART);
    for (const retire of [undefined, 'delete'] as const) {
      const alice = { id: 9999, cluster: 'a', localChart: './chart', retire };
      expect(observed(fate({ alice }, {}, emptyFleet(directory)), {}).errors).toEqual([]);
    }
  });
});

test.each([
  ['direct', 'direct', 900],
  ['flux', 'direct', 900],
  ['argocd', 'direct', undefined],
  [{ hub: 'ocm' }, 'direct', 900],
  [{ hub: 'ocm' }, 'flux', undefined],
  [{ hub: 'ocm' }, 'argocd', undefined],
] as const)('under %j, beside a hub by %s, a release has the timeout %s', (delivery, ofHub, seconds) => {
  const fleet = new Fleet({
    name: 'demo',
    directory: tempFolder(),
    repository: { url: 'https://git.example.com/fleet.git' },
  });
  new Cluster(fleet, 'hub', { delivery });
  new Cluster(fleet, 'ocm', { delivery: ofHub });
  const result = tryCompile(fate({}, {}, fleet));
  expect(result.errors).toEqual([]);
  expect(result.unit('hub', 'fate-exchange').entry.timeoutSeconds).toBe(seconds);
});

test('messages about delivery name the participant', () => {
  const fleet = new Fleet({ name: 'demo', directory: tempFolder(), secretStore: { name: 'vault' } });
  new Cluster(fleet, 'hub');
  new Cluster(fleet, 'a', { delivery: { hub: 'hub' } });
  const { diagnostics } = tryCompile(fate({ 'North Bank': { ...ALICE, serviceType: 'NodePort' } }, {}, fleet)).report;
  const messageOf = (code: string) => diagnostics.find((each) => each.code === code)?.message;
  expect(messageOf('ocm/fact')).toMatch(/^the party "North Bank" of "fate" is behind the hub /);
  const written = synthesize([fate({ 'North Bank': ALICE }).model()], { out: tempFolder() });
  const held = written.diagnostics.find(({ code }) => code === 'hold/waiting');
  expect(held?.message).toMatch(/^the party "North Bank" of "fate" is held/);
});
