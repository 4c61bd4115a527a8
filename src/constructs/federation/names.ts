/** The most that Helm allows a release. */
export const LONGEST_NAME = 53;

/** `Party_9999 (EU)` becomes `party-9999-eu`. The result can be empty. */
export function cleanName(name: string): string {
  // Lower-casing "İ" leaves a combining dot, which would become a dash.
  const lower = name.replaceAll('İ', 'i').toLowerCase();
  return lower.replace(/[^a-z0-9]+/g, '-').replace(/^-|-$/g, '');
}

/** An IPv6 address in brackets, for joining with a port. */
export function bracketed(host: string): string {
  return host.includes(':') ? `[${host}]` : host;
}
