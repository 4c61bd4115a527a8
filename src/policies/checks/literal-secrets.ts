import type { Report } from '../../base/diagnostic.js';
import { getAt, isList, isObject, type Json, type JsonObject, type Path } from '../../base/json.js';
import { isBuiltIn } from '../../model/kinds.js';
import { describeObject } from '../../model/manifest.js';
import { MARK } from '../../model/marks.js';
import type { Resource } from '../../model/resource.js';
import { isSopsEncrypted, secretValues } from '../../model/secrets.js';

/** Refuses a Secret whose values would land in Git, also one that a custom resource such as a ManifestWork wraps. */
export function checkLiteralSecrets({ manifest, origin }: Resource, report: Report): void {
  if (manifest.kind !== 'Secret' && (!manifest.apiVersion.includes('.') || isBuiltIn(manifest))) return;
  if (isAllowed(manifest)) return;
  for (const path of literalSecrets(manifest, [])) {
    const message = `${describeObject(manifest)} ${path.length > 0 ? 'wraps a Secret with' : 'has'} literal values, which would be committed to Git`;
    const fix = `use a SecretReference, encrypt it with SOPS, or annotate it ${MARK.allowLiteralSecret}: "true"; in a Helm or Kustomize unit, set secrets to reference, drop or allow`;
    report.error('secret/literal', origin(path), message, fix);
  }
}

function isAllowed(object: JsonObject): boolean {
  return getAt(object, ['metadata', 'annotations', MARK.allowLiteralSecret]) === 'true';
}

function literalSecrets(value: JsonObject | readonly Json[], path: (string | number)[], found: Path[] = []): Path[] {
  if (isObject(value) && value.kind === 'Secret' && value.apiVersion === 'v1') {
    if (secretValues(value).length > 0 && !isSopsEncrypted(value) && !isAllowed(value)) found.push([...path]);
    return found;
  }
  for (const key of isList(value) ? value.keys() : Object.keys(value)) {
    const child = (value as JsonObject)[key];
    if (typeof child !== 'object' || child === null) continue;
    path.push(key);
    literalSecrets(child, path, found);
    path.pop();
  }
  return found;
}
