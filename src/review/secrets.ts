import { mapShared } from '../model/collections.js';
import { canonicalJson, isList, isObject, type Json, type JsonObject } from '../model/json.js';
import { sha256 } from '../model/text.js';

// A value is sealed as it is read, so that it can still be compared, and masked before it is grouped, so that the
// result does not even tell which clusters share a value.

export const MASK = '‹secret›';
const SEAL = '\0sealed:';
/** kubectl keeps a copy of the whole object here. */
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** Replaces with a digest each value of each Secret, however deep in another object it lies. */
export function sealSecrets(value: Json): Json {
  if (!isObject(value) || value.kind !== 'Secret') return mapChildren(value, sealSecrets);
  return mapEntries(value, (field, key) => {
    if (key === 'data' || key === 'stringData') return isObject(field) ? mapChildren(field, seal) : seal(field);
    return key === 'sops' ? seal(field) : sealLastApplied(field);
  });
}

export function maskSecrets(value: Json): Json {
  return typeof value === 'string' && value.startsWith(SEAL) ? MASK : mapChildren(value, maskSecrets);
}

function sealLastApplied(value: Json): Json {
  if (!isObject(value)) return value;
  return mapEntries(value, (child, key) => (key === LAST_APPLIED ? seal(child) : sealLastApplied(child)));
}

function seal(value: Json): string {
  return SEAL + sha256(canonicalJson(value));
}

function mapChildren(value: Json, change: (child: Json) => Json): Json {
  return isList(value) ? mapShared(value, change) : isObject(value) ? mapEntries(value, change) : value;
}

/** The same map if no value changed. */
function mapEntries(map: JsonObject, change: (child: Json, key: string) => Json): JsonObject {
  let result = map;
  for (const [key, child] of Object.entries(map)) {
    const changed = child === undefined ? child : change(child, key);
    if (changed !== child) result = { ...result, [key]: changed };
  }
  return result;
}
