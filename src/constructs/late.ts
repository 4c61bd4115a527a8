import { memoize } from '../model/collections.js';
import type { StringMap } from '../model/json.js';
import type { Manifest } from '../model/manifest.js';
import { revise, type Resource } from '../model/resource.js';
import { filler, findStrings } from '../model/strings.js';

// Private-use characters, which no real manifest text has around a number.
const OPEN = '\uf8f0';
const TOKEN = /\uf8f0(\d+)\uf8f1/;

export function lateToken(index: number): string {
  return `${OPEN}${index}\uf8f1`;
}

/** Makes what replaces the tokens in built objects with a cluster's properties. `keys` is indexed by token. */
export function lateBinder(
  resources: readonly Resource[],
  keys: readonly string[],
): (properties: StringMap) => Resource[] {
  const binders = resources.map((resource): ((properties: StringMap) => Resource) => {
    const sites = findStrings(resource.manifest, OPEN);
    if (sites.length === 0) return () => resource;
    const fill = filler(
      resource.manifest,
      sites.map(({ path }) => path),
    );
    const revised = memoize((manifest: Manifest) => revise(resource, manifest));
    const pieces = sites.map(({ text }) => text.split(TOKEN));
    const join = (parts: readonly string[], properties: StringMap): string =>
      parts.reduce((text, part, i) => text + (i % 2 === 0 ? part : properties[keys[Number(part)] ?? '']), '');
    return (properties) => revised(fill(pieces.map((parts) => join(parts, properties))));
  });
  return (properties) => binders.map((bind) => bind(properties));
}
