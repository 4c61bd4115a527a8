import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { openDist } from '../../src/store/tree.js';
import { fleetc, project, readFiles } from '../support/project.js';

// Sources, lock and output as the first release stored them. They are never edited: a new format gets a new sample.
const FROZEN = join(__dirname, 'release-1');

test('a tree of the first release opens whole', () => {
  const [tree] = openDist(join(FROZEN, 'dist'));
  const files = Object.entries(readFiles(join(FROZEN, 'dist/sample'))).filter(([path]) =>
    /^(clusters|index\/\w+)\//.test(path),
  );
  expect(tree.clusterNames()).toEqual(['argo', 'flux', 'hub', 'old', 'spoke']);
  expect(files.length).toBeGreaterThan(15);
  for (const [path, text] of files) {
    const [top, second, third, fourth] = path.replace(/\.json$/, '').split('/');
    if (top === 'clusters') {
      expect(tree.objects(second, third), path).toEqual(parseAllDocuments(text).map((document) => document.toJS()));
    } else {
      const { renderedBy, ...entry } = JSON.parse(text);
      expect(second === 'units' ? tree.unit(third, fourth) : tree.cluster(third), path).toMatchObject(entry);
    }
  }
});

test('its sources and lock still mean the same', async () => {
  const root = project();
  cpSync(FROZEN, root, { recursive: true });
  const { status, stderr } = await fleetc(root, ['synth', 'sample']);
  expect(status, stderr).toBe(0);
  expect(await fleetc(root, ['diff', join(FROZEN, 'dist'), 'dist'])).toMatchObject({ status: 0 });
  const lock = 'sample/fleet.lock/hub.yaml';
  expect(readFileSync(join(root, lock), 'utf8')).toBe(readFileSync(join(FROZEN, lock), 'utf8'));
});
