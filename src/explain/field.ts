import { FleetError, formatLocation, type Location } from '../model/diagnostic.js';
import { formatPath, getAt, isList, jsonEqual, parsePointer, type Json, type Path } from '../model/json.js';
import type { Author, Resource } from '../model/resource.js';
import { show } from '../model/text.js';

const STEP = /\.?([^.[\]"]+)|\[(\d+)\]|\["([^"]*)"\]/y;

/** `spec.containers[0].image`, `metadata.labels["a.b/c"]` or a JSON pointer. */
export function parseFieldPath(text: string): Path {
  if (text.startsWith('/')) return parsePointer(text);
  const path: (string | number)[] = [];
  for (STEP.lastIndex = 0; STEP.lastIndex < text.length;) {
    const [step, name, index, quoted = ''] = STEP.exec(text) ?? [];
    if (step === undefined)
      throw new FleetError(`cannot read the field ${show(text)}; write it as spec.ports[0].port or /spec/ports/0/port`);
    path.push(name ?? (index === undefined ? quoted : Number(index)));
  }
  return path;
}

/** Every state of an object, as written first. */
export function historyOf(resource: Resource): Resource[] {
  return resource.change ? [...historyOf(resource.change.before), resource] : [resource];
}

/** The same field in an earlier state. A patch can shift a list, so an item with a name is found by that. */
function samePathIn(earlier: Json | undefined, final: Json | undefined, [step, ...rest]: Path): Path {
  if (step === undefined) return [];
  const name = isList(final) ? getAt(final, [step, 'name']) : undefined;
  const found =
    name !== undefined && isList(earlier) ? earlier.findIndex((item) => getAt(item, ['name']) === name) : step;
  return [found, ...samePathIn(getAt(earlier, [found]), getAt(final, [step]), rest)];
}

/** The line of the part of an override that could have set this field. */
function placeIn({ what, origin }: Author, path: Path): Location {
  if (!what.includes('"')) return origin(path);
  const shortForm = [path.at(-1) ?? '', path[1] ?? ''].map((key) => origin([key]));
  const [whole, ...parts] = [origin(), origin(['merge', ...path]), ...shortForm, origin(['jsonPatch'])];
  return parts.find(({ line }) => line !== whole.line) ?? whole;
}

/** Each value that a field has had, and who gave it that. */
export function explainField(resource: Resource, path: Path): string[] {
  const secret = resource.manifest.kind === 'Secret' && !['metadata', 'type'].includes(String(path[0]));
  const shown = (value: Json | undefined): string =>
    value === undefined ? 'not set' : secret ? '(hidden)' : show(value);
  let previous: Json | undefined;
  const steps = historyOf(resource).flatMap(({ manifest, origin, change }) => {
    const here = samePathIn(manifest, resource.manifest, path);
    const value = getAt(manifest, here);
    if (change && jsonEqual(value, previous)) return [];
    previous = value;
    return [
      `  ${shown(value)}: ${change ? `by ${change.by.what}` : 'as written'} at ${formatLocation(change ? placeIn(change.by, here) : origin(here))}`,
    ];
  });
  return [`${formatPath(path)} is ${shown(previous)}`, ...steps];
}
