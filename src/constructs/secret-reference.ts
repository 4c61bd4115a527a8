import { ApiObject } from 'cdk8s';
import type { Construct } from 'constructs';
import type { z } from 'zod';
import { API_VERSION } from '../model/manifest.js';
import { secretSource, type SecretReference as Stored, type SecretSource } from '../model/specs/secret-reference.js';
import type { PropsOf } from './props.js';
import type { KubernetesObject } from './unit.js';

export interface SecretReferenceProps extends PropsOf<Omit<Stored, 'namespace'>> {
  /** @default the unit's namespace */
  readonly namespace?: string;
}

/** A Secret whose values are named and never written down. Create it in a unit's chart. */
export class SecretReference extends ApiObject {
  /** The schema of a `SecretSource`, for a library's props. Check it with `hideValues`. */
  static readonly source: z.ZodType<SecretSource> = secretSource;

  /** The same as plain data, for a unit's `objects`. */
  static manifest({ name, namespace, labels, annotations, ...spec }: SecretReferenceProps): KubernetesObject {
    return {
      apiVersion: API_VERSION,
      kind: 'SecretReference',
      metadata: { name, namespace, labels, annotations },
      spec,
    };
  }

  constructor(scope: Construct, id: string, props: SecretReferenceProps) {
    super(scope, id, SecretReference.manifest(props));
  }
}
