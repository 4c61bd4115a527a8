/**
 * Splits `total` by whole-number weights, of which one at least is positive, by Webster's method: replicas are handed out
 * one by one in an order that does not depend on the total, so raising it never lowers a share. Ties go to the first.
 */
export function apportion(total: number, weights: readonly number[]): number[] {
  const sum = weights.reduce((a, b) => a + b, 0);
  const claims = weights.flatMap((weight, holder) => {
    const most = Math.ceil(((total + weights.length) * weight) / sum);
    return Array.from({ length: most }, (_, held) => ({ holder, weight, divisor: 2 * held + 1 }));
  });
  claims.sort((a, b) => b.weight * a.divisor - a.weight * b.divisor || a.holder - b.holder);
  const shares = weights.map(() => 0);
  for (const { holder } of claims.slice(0, total)) shares[holder] = (shares[holder] ?? 0) + 1;
  return shares;
}
