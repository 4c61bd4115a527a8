import { isList, isObject, type Json } from '../model/json.js';
import { CLUSTER_NAME, type Subject } from './format.js';

/** The text with `{cluster}` wherever the cluster's name stands as a whole word. */
export function withoutName(text: string, cluster: string, standIn = CLUSTER_NAME): string {
  if (cluster === '' || !text.includes(cluster) || text.includes(standIn)) return text;
  const joins = (at: number): boolean => /[A-Za-z0-9]/.test(text[at] ?? '');
  return text.replaceAll(cluster, (name, at: number) => (joins(at - 1) || joins(at + name.length) ? name : standIn));
}

export function valueWithoutName(value: Json | undefined, cluster: string, standIn: string): Json | undefined {
  if (typeof value === 'string') return withoutName(value, cluster, standIn);
  if (isList(value)) return value.map((item) => valueWithoutName(item, cluster, standIn) ?? null);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, child]) => [key, valueWithoutName(child, cluster, standIn)]),
  );
}

/** The subject as it would be on any cluster, if it is named after this one. */
export function subjectWithoutName(subject: Subject, cluster: string): Subject | undefined {
  const parts = (['namespace', 'name', 'file'] as const).flatMap((key) => {
    const text = subject[key];
    return text === undefined ? [] : [{ key, text, general: withoutName(text, cluster) }];
  });
  if (parts.some(({ text }) => text.includes(CLUSTER_NAME))) return undefined;
  if (subject.type === 'unit' || parts.every(({ text, general }) => text === general)) return undefined;
  return { ...subject, ...Object.fromEntries(parts.map(({ key, general }) => [key, general])), perCluster: true };
}
