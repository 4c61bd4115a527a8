import { count, listSome, printable } from '../base/text.js';
import { describeObject, type Manifest } from '../model/manifest.js';
import type { ObjectChange } from './rule.js';

/** A name in a danger's message. A folder in someone else's commit can have any name. */
export function asCode(name: string): string {
  return `\`${name.replace(/[^\w.-]/g, '?')}\``;
}

/** A sentence of the user's in a danger. As code on one line, it cannot become markup in any format. */
export function asQuote(text: string): string {
  return `\`${printable(text.replaceAll('`', "'").replace(/\s+/g, ' ').trim() || '?')}\``;
}

/** "ConfigMap shop/a, Service shop/b and 3 more". Synth and apply may name objects; review has the subject for that. */
export function nameSome(changes: readonly ObjectChange[]): string {
  return listSome(changes.map(({ before, after }) => describeObject((before ?? after) as Manifest)));
}

/** "5 objects (ConfigMap shop/a, ...)". */
export function countAndName(changes: readonly ObjectChange[]): string {
  return `${count(changes.length, 'object')} (${nameSome(changes)})`;
}

/** A unit with a title is a library's, so its user cannot give it `renamedFrom`. */
export function keepNameOf(title: string): string {
  return `keep the name of ${asQuote(title)}; to install it afresh, retire it first and add the new one in a later change`;
}
