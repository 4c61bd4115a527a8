import { groupBy, remember } from '../model/collections.js';
import { getAt, removeAt } from '../model/json.js';
import { KindTable } from '../model/kinds.js';
import { API_VERSION, idOf, isKind, type Manifest } from '../model/manifest.js';
import { marksOf } from '../model/marks.js';
import { treePath, workOf, type UnitRef } from '../model/tree-format.js';
import { splitDocuments, type DocumentText } from '../model/yaml/read.js';
import { parseManifests, unwrapWork } from '../store/tree.js';
import { changedFiles, inside, mapPair, type ChangedFile, type Pair } from './changed-files.js';
import { subjectOf, type Edit, type FieldEdit } from './edit.js';
import { diffFields, fieldEdit } from './fields.js';
import type { FleetPair } from './fleet-pair.js';
import { sealSecrets } from './secrets.js';

/** An object, on the cluster where it ends up. */
interface Placed extends UnitRef {
  readonly type: 'object' | 'wiring';
  readonly manifest: Manifest;
}

const KINDS = new KindTable();
/** All that is known of a custom kind's lists. */
export const METADATA_SHAPE = { fields: { metadata: { fields: { finalizers: { keys: [] } } } } };

/** The objects and secret references that differ, matched by cluster and identity whatever file they are in. */
export function objectEdits(fleet: FleetPair): Edit[] {
  const placed: Pair<Placed[]> = mapPair(fleet.files, (_files, side) => secretReferences(fleet, side));
  const parsed = new Map<string, Manifest[]>();
  const units = inside(fleet.files, inside(fleet.files, ['clusters'])).map((folder) => folder.split('/'));
  const paths = units.map(([, cluster = '', unit = '']) => treePath.manifests(cluster, unit));
  for (const file of changedFiles(fleet.files, paths)) {
    const [, cluster = '', unit = ''] = file.path.split('/');
    mapPair(unequalDocuments(file), (documents, side) => {
      for (const document of documents) {
        const manifests = remember(parsed, document.text, () => parse(document, fleet.files[side].describe(file.path)));
        for (const manifest of manifests) placed[side].push(...place(manifest, { cluster, unit }, fleet));
      }
    });
  }
  fleet.prefetchUnits([...placed.base, ...placed.head, ...fleet.changedUnits]);
  return match(placed, fleet);
}

export function unequalDocuments(file: ChangedFile): Pair<DocumentText[]> {
  const documents = mapPair(file, (text) => splitDocuments(text ?? ''));
  const texts = mapPair(documents, (list) => new Set(list.map(({ text }) => text)));
  return mapPair(documents, (list) => list.filter(({ text }) => !(texts.base.has(text) && texts.head.has(text))));
}

function parse(document: DocumentText, file: string): Manifest[] {
  return parseManifests([document], file).map((manifest) => sealSecrets(manifest) as Manifest);
}

/** A ManifestWork is its objects, on the cluster that its namespace names, and the wiring around them. */
function place(manifest: Manifest, at: UnitRef, fleet: FleetPair): Placed[] {
  const cluster = manifest.metadata.namespace ?? '';
  if (!isKind(manifest, 'work.open-cluster-management.io', 'ManifestWork') || !fleet.clusters.has(cluster)) {
    return [{ ...at, type: 'object', manifest }];
  }
  const target = { cluster, unit: workOf(at.unit)?.unit ?? at.unit };
  const path = ['spec', 'workload', 'manifests'];
  const wiring = getAt(manifest, path) ? removeAt(manifest, path.slice(0, -1)) : manifest;
  return [
    ...unwrapWork(manifest).flatMap((inner) => place(inner, target, fleet)),
    { ...target, type: 'wiring', manifest: wiring },
  ];
}

/** The index's references as objects, so that they are matched, moved and deleted as objects are. */
function secretReferences(fleet: FleetPair, side: keyof Pair<unknown>): Placed[] {
  return fleet.changedUnits.flatMap((at) =>
    (fleet.unit(at)[side]?.secrets ?? []).map(({ namespace, name, labels, annotations, ...spec }): Placed => {
      const metadata = { namespace, name, ...(labels && { labels }), ...(annotations && { annotations }) };
      return { ...at, type: 'object', manifest: { apiVersion: API_VERSION, kind: 'SecretReference', metadata, spec } };
    }),
  );
}

function match(placed: Pair<Placed[]>, fleet: FleetPair): Edit[] {
  const { base, head } = mapPair(placed, (all) => groupBy(all, (one) => `${one.cluster} ${idOf(one.manifest)}`));
  const compared = new Map<Manifest, Map<Manifest, FieldEdit[]>>();
  const whole = new Map<Manifest, FieldEdit[]>();
  const edits: Edit[] = [];
  for (const [key, newer] of head) {
    for (const { cluster, unit, type, manifest: after } of newer) {
      const older = base.get(key)?.shift();
      const edit = { cluster, unit, subject: subjectOf(type, after), before: older?.manifest, after };
      if (!older) {
        const fields = remember(whole, after, () => [fieldEdit([], undefined, after)]);
        edits.push({ ...edit, action: 'added', fields });
        continue;
      }
      const known = remember(compared, older.manifest, () => new Map<Manifest, FieldEdit[]>());
      const fields = remember(known, after, () => diffObjects(older.manifest, after));
      if (older.unit !== unit) edits.push({ ...edit, action: 'moved', from: older.unit, fields: [] });
      if (fields.length > 0) edits.push({ ...edit, action: 'changed', fields });
    }
  }
  for (const gone of [...base.values()].flat()) {
    const { cluster, unit, type, manifest: before } = gone;
    const action = type === 'object' && staysBehind(gone, fleet) ? 'orphaned' : 'deleted';
    edits.push({ cluster, unit, subject: subjectOf(type, before), action, fields: [], before });
  }
  return edits;
}

function diffObjects(before: Manifest, after: Manifest): FieldEdit[] {
  return diffFields(before, after, KINDS.find(after)?.shape ?? METADATA_SHAPE);
}

/** The applier reads a retirement from the tree. Other consumers read a mark on the live object: it must ship first. */
function staysBehind(gone: Placed, fleet: FleetPair): boolean {
  const [cluster, unit] = [fleet.cluster(gone.cluster), fleet.unit(gone)];
  const retire = mapPair(unit, (entry, side) => entry?.retire ?? cluster[side]?.retire);
  const orphans =
    retire.base === 'orphan'
      ? retire.head !== 'delete'
      : retire.head === 'orphan' && cluster.base?.delivery === 'direct';
  return orphans || marksOf(gone.manifest).neverPrune;
}
