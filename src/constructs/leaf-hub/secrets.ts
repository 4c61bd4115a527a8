import { SecretReference, type KubernetesObject } from '../core.js';
import type { LeafHubsProps } from './props.js';

const KAFKA_SECRET = 'hub-of-hubs-kafka';

export function pullSecretName({ pullSecretName: name }: LeafHubsProps): string {
  return name ?? 'multiclusterhub-operator-pull-secret';
}

export function pullSecretIn(namespace: string, props: LeafHubsProps): KubernetesObject {
  const { pullSecret } = props;
  return SecretReference.manifest({
    namespace,
    name: pullSecretName(props),
    type: 'kubernetes.io/dockerconfigjson',
    ...(pullSecret === 'existing' ? { existing: true } : { data: { '.dockerconfigjson': pullSecret } }),
  });
}

export interface KafkaAccess {
  readonly args: readonly string[];
  readonly env: readonly object[];
  readonly secrets: readonly KubernetesObject[];
}

/** The agent takes both values as flags. The kubelet fills them in from a Secret, so neither is in a manifest. */
export function kafkaAccess(namespace: string, { kafka }: LeafHubsProps): KafkaAccess {
  const given = kafka === 'existing' ? undefined : kafka;
  const server = given?.bootstrapServer;
  const data = {
    ...(typeof server === 'object' && { bootstrap_server: server }),
    // The agent decodes padded base64 only.
    ...(given?.ca && { CA: { ...given.ca, base64: 'encode' as const } }),
  };
  const keys = given ? Object.keys(data) : ['bootstrap_server', 'CA'];
  const variable = (key: string): string => `KAFKA_${key.toUpperCase()}`;
  const content = given ? { data } : { existing: true };
  return {
    args: [
      `--kafka-bootstrap-server=${typeof server === 'string' ? server : `$(${variable('bootstrap_server')})`}`,
      ...(keys.includes('CA') ? [`--kafka-ssl-ca=$(${variable('CA')})`] : []),
    ],
    env: keys.map((key) => ({ name: variable(key), valueFrom: { secretKeyRef: { name: KAFKA_SECRET, key } } })),
    secrets: keys.length > 0 ? [SecretReference.manifest({ namespace, name: KAFKA_SECRET, ...content })] : [],
  };
}
