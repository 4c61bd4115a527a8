/** Helm values. */
export type Values = Readonly<Record<string, unknown>>;

function isMap(value: unknown): value is Values {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** As Helm merges: maps by key, and anything else is replaced. `undefined` says nothing. */
export function mergeValues(base: Values, over: Values = {}): Values {
  const stated = Object.entries(over).filter(([, value]) => value !== undefined);
  const merged = stated.map(([key, value]) => {
    const under = base[key];
    return [key, isMap(under) && isMap(value) ? mergeValues(under, value) : value];
  });
  return { ...base, ...Object.fromEntries(merged) };
}

/** The value at a path such as `modules.mysql.password`. */
export function valueAt(values: Values | undefined, path: string): unknown {
  return path.split('.').reduce<unknown>((value, key) => (isMap(value) ? value[key] : undefined), values);
}

/** The paths of the text values whose keys suggest a password. */
export function passwordPaths(values: unknown, path = ''): string[] {
  if (typeof values !== 'object' || values === null) return [];
  return Object.entries(values).flatMap(([key, value]) =>
    typeof value === 'string' && value !== '' && /(password|passwd|(^|_)pass|token)$/i.test(key)
      ? [path + key]
      : passwordPaths(value, `${path}${key}.`),
  );
}
