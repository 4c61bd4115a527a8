import { z } from 'zod';

const DNS_LABEL = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/;
const RULE = 'lower-case letters, digits and "-", starting and ending with a letter or digit';

export const dnsLabel = z.string().regex(DNS_LABEL, `use ${RULE}`).max(63, `use at most 63 ${RULE}`);

const CIDR_FIX = 'write a network such as 10.1.0.0/16';
const cidrv4 = z.cidrv4({ error: CIDR_FIX, abort: true }).refine(startsItsNetwork, CIDR_FIX);
export const cidr = z.union([cidrv4, z.cidrv6(CIDR_FIX)], CIDR_FIX);

/** 10.1.0.0/8 is a slip for one of two networks. */
function startsItsNetwork(text: string): boolean {
  const [address = '', length] = text.split('/');
  return address.split('.').reduce((sum, byte) => sum * 256 + Number(byte), 0) % 2 ** (32 - Number(length)) === 0;
}

/** 32 bytes in base64. Liqo takes any bytes, and the tunnel then never comes up. */
export const wireGuardKey = z
  .string()
  .regex(
    /^[A-Za-z0-9+/]{42}[AEIMQUYcgkosw048]=$/,
    'give the 44 characters that `wg pubkey` prints, encoded no further',
  );

const HOST_FIX = 'give a host name or an IP address, without scheme, port or brackets';
export const host = z.union([z.hostname(HOST_FIX), z.ipv6(HOST_FIX)], HOST_FIX);

export const port = z.int().min(1).max(65535);

export const retirement = z.enum(['delete', 'orphan']);
