import {
  formatPath,
  getAt,
  isList,
  isObject,
  jsonEqual,
  own,
  setOwn,
  type Json,
  type JsonObject,
  type Path,
} from '../../model/json.js';
import { fieldShape, type Shape } from '../../model/kinds.js';

/** A patch that does not fit the object. `path` leads to the fault inside the override. */
export class PatchError extends Error {
  constructor(
    message: string,
    readonly path: Path,
    readonly fix: string,
  ) {
    super(message);
  }
}

const DELETE_FROM = '$deleteFromPrimitiveList/';

/** A strategic merge patch, as `kubectl patch` applies it. Without a shape, lists are replaced whole. */
export function mergeMaps(base: JsonObject, patch: JsonObject, shape: Shape | undefined, path: Path): JsonObject {
  const { $patch, $retainKeys, ...fields } = patch;
  if ($patch !== undefined && $patch !== 'replace' && $patch !== 'merge') {
    throw new PatchError(
      `$patch cannot be ${JSON.stringify($patch)} here`,
      path,
      'use merge or replace, or delete inside a field',
    );
  }
  const merged: Record<string, Json | undefined> = $patch === 'replace' ? {} : { ...base };
  for (const [key, value] of Object.entries(fields)) {
    if (key.startsWith('$setElementOrder/')) {
      throw new PatchError('$setElementOrder is not supported', [...path, key], 'reorder with jsonPatch');
    } else if (key.startsWith(DELETE_FROM) && isList(value)) {
      const field = key.slice(DELETE_FROM.length);
      const list = own(merged, field);
      if (isList(list))
        setOwn(
          merged,
          field,
          list.filter((item) => !value.includes(item)),
        );
    } else if (value === null || getAt(value, ['$patch']) === 'delete') {
      delete merged[key];
    } else if (value !== undefined) {
      setOwn(merged, key, mergeValues(own(merged, key), value, fieldShape(shape, key), [...path, key]));
    }
  }
  return isList($retainKeys)
    ? Object.fromEntries(Object.entries(merged).filter(([key]) => $retainKeys.includes(key)))
    : merged;
}

function mergeValues(base: Json | undefined, patch: Json, shape: Shape | undefined, path: Path): Json {
  if (isObject(patch)) return mergeMaps(isObject(base) ? base : {}, patch, shape, path);
  if (!isList(patch)) return patch;
  const isReplaceMark = (item: Json): boolean => jsonEqual(item, { $patch: 'replace' });
  if (shape?.keys)
    return mergeLists(
      isList(base) && !patch.some(isReplaceMark) ? base : [],
      patch.filter((item) => !isReplaceMark(item)),
      shape,
      path,
    );
  const items = patch.filter((item) => !isReplaceMark(item));
  if (items.some((item) => getAt(item, ['$patch']) !== undefined)) {
    throw new PatchError(
      `${formatPath(path.slice(1))} has no merge key, so it is replaced whole`,
      path,
      'give the whole list, or use jsonPatch',
    );
  }
  return items;
}

function mergeLists(base: readonly Json[], patch: readonly Json[], shape: Shape, path: Path): Json[] {
  const touched = new Set<number>();
  const patched = patch.flatMap((item, i) => {
    const at = base.findIndex(sameItemAs(item, shape.keys ?? [], [...path, i]));
    touched.add(at);
    return getAt(item, ['$patch']) === 'delete'
      ? []
      : [{ at, item: mergeValues(base[at], item, { fields: shape.fields }, [...path, i]) }];
  });
  // kubectl's order: the patch's items in the patch's order, each old one after the untouched ones that preceded it.
  const untouched = base.map((item, at) => ({ at, item })).filter(({ at }) => !touched.has(at));
  const merged: Json[] = [];
  for (const { at, item } of patched) {
    while (untouched[0] && untouched[0].at < at) merged.push((untouched.shift() as { item: Json }).item);
    merged.push(item);
  }
  return [...merged, ...untouched.map(({ item }) => item)];
}

/** The first key must be given. Further ones, such as a port's protocol, narrow the match where the patch has them. */
function sameItemAs(item: Json, [key, ...others]: readonly string[], path: Path): (candidate: Json) => boolean {
  if (key === undefined) return (candidate) => jsonEqual(candidate, item);
  if (getAt(item, [key]) === undefined) {
    throw new PatchError(
      `${formatPath(path.slice(1))} lacks its merge key`,
      path,
      `say which item by giving its ${key}`,
    );
  }
  const keys = [key, ...others.filter((other) => getAt(item, [other]) !== undefined)];
  const valueOf = (value: Json, field: string): Json | undefined =>
    getAt(value, [field]) ?? (field === 'protocol' ? 'TCP' : undefined);
  return (candidate) => keys.every((field) => valueOf(candidate, field) === valueOf(item, field));
}
