import { canonicalJson, type JsonObject } from '../model/json.js';
import type { Plan, PlannedCluster } from '../model/plan.js';
import {
  JSON_HEADER,
  TREE_VERSION,
  treePath,
  YAML_HEADER,
  type ClusterEntry,
  type OutputFile,
} from '../model/tree-format.js';
import { writeYaml } from '../model/yaml/write.js';

/** A file of manifests, each begun by `---`. */
export function yamlFile(path: string, documents: () => readonly JsonObject[]): OutputFile {
  return { path, text: () => YAML_HEADER + documents().map(writeYaml).join('---\n') };
}

function isBlank(value: unknown): boolean {
  return value === undefined || (Array.isArray(value) && value.length === 0);
}

function indexFile(path: string, entry: object): OutputFile {
  const text = (): string => {
    const stated = Object.fromEntries(Object.entries(entry).filter(([, value]) => !isBlank(value)));
    const fields = canonicalJson(stated, 2).slice('{\n'.length);
    return fields ? `${JSON_HEADER},\n${fields}\n` : `${JSON_HEADER}\n}\n`;
  };
  return { path, text };
}

/** The manifests and the index, made as they are asked for. */
export function* treeFiles({ fleet, clusters }: Plan): Iterable<OutputFile> {
  yield indexFile(treePath.fleet, { version: TREE_VERSION, name: fleet.name });
  for (const planned of clusters) yield* clusterFiles(planned);
}

function* clusterFiles({ cluster, units }: PlannedCluster): Iterable<OutputFile> {
  const { name, labels, context, delivery, kubernetesVersion } = cluster;
  const described: ClusterEntry = { name, labels, context, delivery, kubernetesVersion, retire: cluster.spec.retire };
  yield indexFile(treePath.cluster(name), described);
  for (const { name: unit, objects, entry } of units) {
    if (objects.length > 0)
      yield yamlFile(treePath.manifests(name, unit), () => objects.map(({ manifest }) => manifest));
    // A unit without manifests is known by its entry alone, and others may come after it.
    if (objects.length === 0 || !Object.values(entry).every(isBlank)) yield indexFile(treePath.unit(name, unit), entry);
  }
}
