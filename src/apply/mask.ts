import { getAt, isList, isObject, setAt, type Json, type Path } from '../model/json.js';
import { messageOf } from '../model/text.js';

export const MASK = '(secret)';

/** kubectl keeps a copy of the whole manifest here. */
export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

const LONGEST_MESSAGE = 700;

export interface SecretField {
  readonly path: Path;
  readonly value: Json;
}

/** Every secret value in an object: a Secret's own, or those of Secrets that it embeds, as a ManifestWork does. */
export function secretFields(value: Json | undefined, path: Path = [], found: SecretField[] = []): SecretField[] {
  if (typeof value !== 'object' || value === null) return found;
  const before = found.length;
  const add = (...steps: Path): void => {
    const secret = getAt(value, steps);
    if (secret !== undefined && secret !== null) found.push({ path: [...path, ...steps], value: secret });
  };
  const isSecret = isObject(value) && value.kind === 'Secret';
  if (isSecret) {
    for (const field of ['data', 'stringData']) {
      const values = value[field];
      if (isObject(values)) Object.keys(values).forEach((key) => add(field, key));
      else add(field);
    }
  } else {
    for (const [key, child] of isList(value) ? value.entries() : Object.entries(value)) {
      // managedFields is half of a live object, and holds names alone.
      if (typeof child === 'object' && key !== 'managedFields') secretFields(child, [...path, key], found);
    }
  }
  if (isSecret || found.length > before) add('metadata', 'annotations', LAST_APPLIED);
  return found;
}

export function maskSecrets<T extends Json>(object: T, fields = secretFields(object)): T {
  return fields.reduce((masked, { path }) => setAt(masked, path, MASK), object);
}

/** What an expression from the tree may see: which secret values are set, and nothing of them. */
export function forExpression<T extends Json>(object: T): T {
  return maskSecrets(
    object,
    secretFields(object).filter(({ value }) => value !== ''),
  );
}

/** The message of an error about these objects, without their secret values, and short enough to read. */
export function safeMessage(error: unknown, ...objects: readonly (Json | undefined)[]): string {
  const secrets = objects.flatMap((object) => secretFields(object)).flatMap(({ value }) => spellings(value));
  let message = messageOf(error);
  if (secrets.length > 0) message = hide(message, secrets);
  const half = LONGEST_MESSAGE / 2;
  return message.length > LONGEST_MESSAGE ? `${message.slice(0, half)} … ${message.slice(-half)}` : message;
}

function spellings(value: Json | undefined): string[] {
  if (typeof value === 'object' && value !== null) return Object.values(value).flatMap(spellings);
  const texts = [String(value), Buffer.from(String(value), 'base64').toString()];
  const lines = texts.flatMap((text) => text.split('\n').map((line) => line.trim()));
  const whole = [...texts, ...texts.map((text) => text.trim()), ...lines.filter((line) => line.length > 7)];
  return whole.flatMap((text) => [text, JSON.stringify(text).slice(1, -1)]).filter((text) => text !== '');
}

function hide(message: string, secrets: readonly string[]): string {
  // Go prints values in forms of its own.
  let hidden = message.replace(/(\[\](?:byte|uint8)|valueUnstructured)\{.*\}/g, MASK);
  for (const secret of secrets.toSorted((a, b) => b.length - a.length)) {
    // A short word is hidden only where it stands alone, or the message would be unreadable and spell it out.
    hidden = hidden.replaceAll(/^\w{1,3}$/.test(secret) ? new RegExp(`\\b${secret}\\b`, 'g') : secret, MASK);
  }
  return hidden;
}
