import { memoize } from '../base/collections.js';
import type { Diagnostic, Report } from '../base/diagnostic.js';
import { share, type JsonObject, type StringMap } from '../base/json.js';
import { API_GROUP, describeObject, type Manifest } from '../model/manifest.js';
import { MARK, marksOf } from '../model/marks.js';
import { mapObjects, type Plan } from '../model/plan.js';
import { revise, type Resource } from '../model/resource.js';
import { readSecretReference, sourcesOf } from '../model/secret-reference.js';
import {
  EXTERNAL_SECRET,
  isSecretReference,
  REGISTRY_KEY,
  secretTypeOf,
  type SecretReference,
  type SecretSource,
  type SecretStore,
} from '../model/specs/secret-reference.js';

interface Lowered {
  readonly resources: readonly Resource[];
  readonly problems: readonly Omit<Diagnostic, 'severity'>[];
}

const OR_EXISTING = ', or set existing: true if someone else puts the Secret there';

/**
 * Where the applier does not deliver, nothing resolves a reference, so it becomes an ExternalSecret. It also stays, as
 * `existing`: the unit is then ready only once the operator has made the Secret.
 */
export function externalSecrets(plan: Plan, report: Report): Plan {
  const lowered = memoize((resource: Resource) => lower(resource, plan.fleet.spec.secretStore, report));
  const isReference = ({ manifest }: Resource): boolean => isSecretReference(manifest);
  return mapObjects(plan, ({ objects, entry, title }, cluster) => {
    if (cluster.delivery === 'direct' || !objects.some(isReference)) return objects;
    return objects.flatMap((resource) => {
      if (!isReference(resource)) return resource;
      const { resources, problems } = lowered(resource);
      for (const { code, at, message, fix } of entry.retire === 'delete' ? [] : problems) {
        // A unit with a title is a library's, whose user does not write the reference.
        report.error(code, at, message, title ? fix : fix + OR_EXISTING, cluster.name);
      }
      return resources;
    });
  });
}

function lower(resource: Resource, store: SecretStore | undefined, report: Report): Lowered {
  const { manifest, origin } = resource;
  const reference = readSecretReference(resource, report);
  if (!reference || reference.existing) return { resources: [resource], problems: [] };
  const { namespace, name } = reference;
  const awaited = revise(resource, share({ ...manifest, metadata: { namespace, name }, spec: { existing: true } }));
  const subject = describeObject(manifest);
  if (!store) {
    const message = `${subject} has no store to come from, where Argo CD, Flux or a hub delivers`;
    const fix = 'set secretStore on the Fleet to render an ExternalSecret';
    return { resources: [awaited], problems: [{ code: 'secret/no-store', at: origin(), message, fix }] };
  }
  const problems = sourcesOf(reference).flatMap(({ path, source }): Lowered['problems'] => {
    if ('key' in source || remoteStore(store, source)) return [];
    const message = `${subject} copies from the namespace ${source.secret.namespace} on ${source.secret.cluster}, which no store reads`;
    const fix = "list a store for it under the Fleet's secretStore.remote";
    return [{ code: 'secret/no-store', at: origin(['spec', ...path]), message, fix }];
  });
  const { createOnlyFields, ignoreFields } = marksOf(manifest);
  for (const mark of [
    ...(createOnlyFields.length > 0 ? [MARK.createOnly] : []),
    ...(ignoreFields.length > 0 ? [MARK.ignoreFields] : []),
  ]) {
    const message = `${subject} has ${mark} with fields, which an ExternalSecret cannot honour`;
    const at = origin(['metadata', 'annotations', mark]);
    problems.push({ code: 'secret/field-mark', at, message, fix: 'remove the mark' });
  }
  const by = { what: 'secretStore', origin };
  return { resources: [revise(resource, share(externalSecret(reference, store)), by), awaited], problems };
}

function externalSecret(reference: SecretReference, store: SecretStore): Manifest {
  const { namespace, name, labels, annotations = {}, registry } = reference;
  const entries = Object.entries(annotations);
  const isMark = ([key]: [string, string]): boolean => key.startsWith(`${API_GROUP}/`);
  // The operator runs annotations through Go templates.
  const literal = entries
    .filter((entry) => !isMark(entry))
    .map(([key, text]) => [key, text.replaceAll('{{', '{{ "{{" }}')]);
  const metadata = { labels, annotations: unlessEmpty(literal) };

  const sources = sourcesOf(reference);
  const templated = registry !== undefined || sources.some(({ source }) => source.base64 === 'encode');
  const values = sources.map(({ path: [section, key = ''], source }, i) => {
    const secretKey = templated ? `value${i}` : key;
    const pipeline = `.${secretKey}${source.base64 === 'encode' ? ' | b64enc' : ''}`;
    return { section, key, pipeline, fetch: { secretKey, ...remoteRef(source, store) } };
  });
  const data = values
    .filter(({ section }) => section === 'data')
    .map(({ key, pipeline }) => [key, `{{ ${pipeline} }}`]);
  const credentials = values.filter(({ section }) => section === 'registry');
  if (registry) data.push([REGISTRY_KEY, registryTemplate(registry.server, credentials)]);

  return {
    apiVersion: `${EXTERNAL_SECRET.group}/v1`,
    kind: EXTERNAL_SECRET.kind,
    metadata: { namespace, name, annotations: unlessEmpty(entries.filter(isMark)) },
    spec: {
      secretStoreRef: storeRef(store),
      refreshInterval: store.refreshInterval,
      refreshPolicy: annotations[MARK.createOnly] === 'true' ? 'CreatedOnce' : undefined,
      data: values.map(({ fetch }) => fetch),
      target: {
        name,
        // Without a template the Secret would inherit the labels by which Argo CD and Flux know their own objects.
        template: {
          type: secretTypeOf(reference),
          metadata: metadata.labels || metadata.annotations ? metadata : undefined,
          data: templated ? unlessEmpty(data) : undefined,
        },
      },
    },
  };
}

function unlessEmpty(entries: readonly (readonly string[])[]): StringMap | undefined {
  return entries.length > 0 ? (Object.fromEntries(entries) as StringMap) : undefined;
}

/** `toJson` quotes the values, so a password may hold any character. */
function registryTemplate(server: string, credentials: readonly { key: string; pipeline: string }[]): string {
  const variables = credentials.map(({ key, pipeline }) => `{{ $${key} := ${pipeline} }}`).join('');
  const login = '"username" $username "password" $password "auth" (printf "%s:%s" $username $password | b64enc)';
  return `${variables}{{ dict "auths" (dict ${JSON.stringify(server)} (dict ${login})) | toJson }}`;
}

function remoteRef(source: SecretSource, store: SecretStore): JsonObject {
  const decodingStrategy = source.base64 === 'decode' ? 'Base64' : undefined;
  if ('key' in source) {
    const { key, property = store.property, version } = source;
    return {
      remoteRef: { key: `${store.keyPrefix ?? ''}${key}`, property, version: version?.toString(), decodingStrategy },
    };
  }
  return {
    remoteRef: { key: source.secret.name, property: source.secret.key, decodingStrategy },
    sourceRef: { storeRef: storeRef(remoteStore(store, source) ?? store) },
  };
}

function remoteStore(
  { remote }: SecretStore,
  { secret }: Extract<SecretSource, { secret: unknown }>,
): Pick<SecretStore, 'name' | 'kind'> | undefined {
  return remote?.find(({ cluster, namespace }) => cluster === secret.cluster && namespace === secret.namespace);
}

function storeRef({ name, kind = 'ClusterSecretStore' }: Pick<SecretStore, 'name' | 'kind'>): JsonObject {
  return { kind, name };
}
