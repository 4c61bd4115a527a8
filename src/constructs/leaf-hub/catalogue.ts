import { z } from 'zod';
import { Fact } from '../core.js';
import { ACM_PACKAGE, CATALOGUE_SOURCE, MARKETPLACE } from './names.js';
import type { OperatorRelease } from './props.js';

const subscribed = z.object({ channel: z.string().min(1), csv: z.string().min(1) });
const withImages = subscribed.extend({ images: z.array(z.string()) });

function fromDefaultChannel<T>(hub: string, name: string, type: z.ZodType<T>, fields: string): Fact<T> {
  return Fact.field(hub, {
    apiVersion: 'packages.operators.coreos.com/v1',
    kind: 'PackageManifest',
    namespace: MARKETPLACE,
    name,
    // Every catalogue serves its packages in one namespace.
    labels: { catalog: CATALOGUE_SOURCE },
    expression: `object.status.channels.filter(c, c.name == object.status.defaultChannel).map(c, {${fields}})[0]`,
    type,
  });
}

const CHANNEL = '"channel": c.name, "csv": c.currentCSV';

/** What a standalone hub subscribes to. It is pinned, so that a newer catalogue upgrades no hub by surprise. */
export function subscribedRelease(hub: string, declared?: OperatorRelease): Fact<OperatorRelease> {
  return declared ? Fact.known(declared) : fromDefaultChannel(hub, ACM_PACKAGE, subscribed, CHANNEL).pinned();
}

/** What a hosted hub runs. It follows the catalogue. */
export function currentRelease(hub: string, name: string, declared?: OperatorRelease): Fact<OperatorRelease> {
  if (declared) return Fact.known(declared);
  return fromDefaultChannel(hub, name, withImages, `${CHANNEL}, "images": c.currentCSVDesc.relatedImages`);
}

export function hubVersionOf({ csv }: OperatorRelease): string {
  const version = /^advanced-cluster-management\.v(\d+\.\d+)(\D|$)/.exec(csv)?.[1];
  if (!version)
    throw new Error(
      `the CSV ${JSON.stringify(csv)} is not like ${ACM_PACKAGE}.v2.5.1, so the hub's version is unknown`,
    );
  return version;
}

/** The last step of an image's path, without tag, digest and `-rhel8`. A port belongs to an earlier step. */
function imageKey(image: string): string {
  return image
    .replace(/^.*\//, '')
    .replace(/[:@].*$/, '')
    .replace(/-rhel\d+$/, '');
}

export function imageOf({ csv, images = [] }: OperatorRelease, key: string): string {
  const image = images.find((each) => imageKey(each) === key);
  if (image) return image;
  throw new Error(
    `${csv} has no image ${JSON.stringify(key)}; it has: ${images.map(imageKey).sort().join(', ') || 'none'}`,
  );
}
