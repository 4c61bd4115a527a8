import { describe, expect, test } from 'vitest';
import { kind, yaml } from '../support/fleet.js';
import { fleetc, project, writeFiles } from '../support/project.js';

const EXCHANGE = 'the exchange "exchange" of "credit"';
const PARTY = 'the party "North Bank" of "credit"';
const ENVOY = 'the envoy "North Clinic" of "imaging"';

const SHARED = { domain: 'fed.example.com', issuer: { name: 'ca' } };
const passwords = { mysql: { key: 'mysql' }, fateboard: { key: 'board' }, notebook: { key: 'notebook' } };
const addresses = { nginx: { host: '203.0.113.1', port: 9300 }, trafficServer: { host: '203.0.113.2', port: 443 } };
const repository = { url: 'https://git.example.com/fleet.git' };
const secretStore = { name: 'vault', kind: 'ClusterSecretStore' };
const FLUX = { delivery: { hub: 'flux', north: 'flux' }, fleet: { repository, secretStore } };

interface Variant {
  name?: string;
  federation?: object;
  party?: object;
  files?: object;
  fleet?: object;
  delivery?: Record<string, unknown>;
  more?: object[];
}

function sources({ name = 'credit', federation, party, files = {}, fleet, delivery = {}, more = [] }: Variant) {
  const parties = [{ name: 'North Bank', id: 9999, cluster: 'north', passwords, ...party }];
  const envoys = [{ name: 'North Clinic', cluster: 'north', shardDescriptor: { template: 'data.Shard', files } }];
  const director = { cluster: 'hub', passwords: { notebook: passwords.notebook } };
  const documents = [
    ...['hub', 'north'].map((cluster) => kind('Cluster', cluster, { delivery: delivery[cluster] })),
    kind('FateFederation', name, { ...SHARED, exchange: { cluster: 'hub', addresses }, parties, ...federation }),
    kind('OpenFlFederation', 'imaging', { ...SHARED, director, envoys }),
    ...(fleet ? [kind('Fleet', 'learning', fleet)] : []),
    ...more,
  ];
  return { 'fleets/learning/fleet.yaml': yaml(...documents) };
}

/** What synth says of the last of these states of the sources. */
async function said(...states: Variant[]) {
  const root = project();
  let output = '';
  for (const state of states) {
    writeFiles(root, sources(state));
    const { stdout, stderr } = await fleetc(root, ['synth']);
    output = stdout + stderr;
  }
  return output;
}

const linesWith = (output: string, code: string) => output.split('\n').filter((line) => line.endsWith(`[${code}]`));

describe('synth names the participant', () => {
  const insurer = { nginx: addresses.nginx, pulsar: { host: '198.51.100.21', port: 80 } };
  const waves = [{ name: 'first', clusters: ['north'] }];

  test.each<[string, string, string, Variant[]]>([
    [
      'a password under Flux has no store',
      'secret/no-store',
      `the setup of ${PARTY}: SecretReference`,
      [{ ...FLUX, fleet: { repository } }],
    ],
    [
      'an envoy’s file is too large',
      'schema/too-large',
      `the setup of ${ENVOY}: ConfigMap`,
      [{ files: { 'data.py': 'x'.repeat(1_100_000) } }],
    ],
    [
      'there is no issuer',
      'federation/certificate',
      `${EXCHANGE}: nothing issues`,
      [{ federation: { issuer: undefined } }],
    ],
    ['Pulsar’s port is blocked', 'federation/blocked-port', `where ${PARTY} has`, [{ party: { addresses: insurer } }]],
    [
      'a unit has taken a party’s name',
      'input/duplicate-name',
      `${PARTY} needs the name "credit-north-bank"`,
      [{ more: [kind('Unit', 'credit-north-bank', { clusters: ['north'], after: ['imaging-north-clinic'] })] }],
    ],
    [
      'a unit comes after a party on the wrong cluster',
      'order/missing-unit',
      `comes after "credit-north-bank" (${PARTY})`,
      [{ more: [kind('Unit', 'app', { clusters: ['hub'], after: ['credit-north-bank'] })] }],
    ],
    [
      'a party is released before its exchange',
      'release/wave-order',
      `${PARTY} comes after hub/credit-exchange (${EXCHANGE})`,
      [{ ...FLUX, fleet: { ...FLUX.fleet, release: { waves } } }],
    ],
    ['a party waits for its exchange', 'hold/waiting', `${PARTY} is held; it waits for ${EXCHANGE} on hub`, [FLUX]],
    [
      'a party is removed beside a held envoy',
      'hold/prunes',
      `may only have moved to a held unit (${ENVOY})`,
      [FLUX, { ...FLUX, federation: { parties: [] } }],
    ],
    [
      'a party is orphaned and edited at once',
      'retire/too-soon',
      `error: the setup of ${PARTY} is orphaned`,
      [FLUX, { ...FLUX, party: { retire: 'orphan', passwords: {} } }],
    ],
  ])('when %s', async (_mistake, code, words, states) => {
    expect(linesWith(await said(...states), code)).toContainEqual(expect.stringContaining(words));
  });

  test('when a party behind a hub states no address, and asks for what a party can be given', async () => {
    const behindHub = { delivery: { north: { hub: 'hub' } }, fleet: { secretStore } };
    const output = await said(behindHub);
    expect(linesWith(output, 'ocm/fact')).toEqual([expect.stringContaining(`${PARTY} is behind the hub hub`)]);
    expect(output).toContain('addresses: { pulsar: { host: HOST } }');
    const party = { addresses: { pulsar: { host: '198.51.100.21' } } };
    expect(await said({ ...behindHub, party })).not.toContain('error');
  });
});

test('a federation’s name that Kubernetes would refuse is one error, about that name', async () => {
  const output = await said({ name: 'Credit Risk' });
  expect(output.split('\n').filter((line) => line.includes(': error: '))).toEqual([
    expect.stringContaining('the name of the federation "Credit Risk"'),
  ]);
  expect(output).toContain('as in credit-risk');
});

describe('a fix asks for nothing that a participant cannot be given', () => {
  test('when a password has no store', async () => {
    const output = await said({ ...FLUX, fleet: { repository } });
    expect(output).toContain('set secretStore on the Fleet');
    expect(output).not.toContain('existing');
  });

  const placed = { namespace: 'fate' };
  const keep = `keep the name of \`the setup of ${PARTY}\``;

  test('when a party gets a new name in its old namespace', async () => {
    const output = await said({ ...FLUX, party: placed }, { ...FLUX, party: { ...placed, name: 'South Bank' } });
    expect(output).toContain(keep);
    expect(output).not.toContain('renamedFrom');
  });

  test('when a party is removed, and following the fix keeps all that it runs on', async () => {
    const review = async (first: Variant) => {
      const root = project(sources(first));
      await fleetc(root, ['synth', '--out', 'before']);
      writeFiles(root, sources({ federation: { parties: [] } }));
      await fleetc(root, ['synth', '--out', 'after']);
      return fleetc(root, ['diff', '--guard', 'before', 'after']);
    };
    const { stdout } = await review({});
    expect(stdout).toContain(`first merge \`retire: orphan\` for \`${PARTY}\``);
    expect(stdout).not.toContain('first merge the annotation');
    expect(await review({ party: { retire: 'orphan' } })).toMatchObject({
      status: 0,
      stdout: expect.not.stringContaining('deleted'),
    });
  });

  test('when a review sees a party deleted and made again', async () => {
    const root = project(sources({}));
    await fleetc(root, ['synth', '--out', 'before']);
    writeFiles(root, sources({ party: { name: 'South Bank' } }));
    await fleetc(root, ['synth', '--out', 'after']);
    const { stdout } = await fleetc(root, ['diff', 'before', 'after']);
    expect(stdout).toContain(keep);
    expect(stdout).not.toContain('renamedFrom');
  });
});
