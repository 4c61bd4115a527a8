const DECIMAL = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];
const BINARY = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
const NANO = 1_000_000_000n;
const QUANTITY = /^\+?(?=\.?\d)(\d*)(?:\.(\d*))?(?:([KMGTPE]i)|([numkMGTPE])|[eE]([-+]?\d{1,2}))?$/;

/**
 * A quantity as Kubernetes' Go types print it, or nothing if it is none or is negative. Liqo writes a ResourceSlice
 * back through those types, so any other spelling would be drift for ever.
 */
export function canonicalQuantity(value: string | number): string | undefined {
  const [matched, whole = '', fraction = '', binary, decimal = '', exponent] = QUANTITY.exec(String(value)) ?? [];
  if (matched === undefined) return undefined;
  const power = (exponent ? Number(exponent) + 9 : DECIMAL.indexOf(decimal) * 3) - fraction.length;
  const digits = BigInt(whole + fraction) * 1024n ** BigInt(BINARY.indexOf(binary ?? ''));
  const scale = 10n ** BigInt(Math.abs(power));
  const nanos = power >= 0 ? digits * scale : (digits + scale - 1n) / scale;
  if (nanos === 0n) return '0';
  if (binary && nanos % NANO === 0n && nanos >= 1024n * NANO) {
    const [amount, step] = reduce(nanos / NANO, 1024n, BINARY.length - 1);
    return `${amount}${BINARY[step]}`;
  }
  const [amount, step] = reduce(nanos, 1000n, exponent ? Infinity : DECIMAL.length - 1);
  return `${amount}${exponent && step !== 3 ? `e${step * 3 - 9}` : DECIMAL[step]}`;
}

/** Divides for as long as nothing remains, and says how often. */
function reduce(amount: bigint, base: bigint, most: number): [bigint, number] {
  let [rest, steps] = [amount, 0];
  while (steps < most && rest % base === 0n) [rest, steps] = [rest / base, steps + 1];
  return [rest, steps];
}
