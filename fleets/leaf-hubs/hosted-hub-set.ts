import type { HostedHubSet, KubernetesObject } from 'fleetc';

// This shows the shape of a set and is not a working hub. Take the real controllers from your ACM release.

function deployment(name: string, image: string, pullSecret: string, args: string[] = []): KubernetesObject {
  const labels = { app: name };
  const pod = { imagePullSecrets: [{ name: pullSecret }], containers: [{ name, image, args }] };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } },
  };
}

export const hostedHubSet: HostedHubSet = {
  objects: (hub) => [
    deployment('registration', hub.mceImage('registration'), hub.pullSecret),
    deployment('channel', hub.acmImage('multicluster-operators-channel'), hub.pullSecret),
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name: hub.channelService },
      spec: { selector: { app: 'channel' }, ports: [{ port: 443, targetPort: 9443 }] },
    },
  ],
  withChannelIP: (hub, ip) => [
    deployment('konnectivity', 'registry.example.com/konnectivity:1', hub.pullSecret, [
      '--agent-identifiers',
      `ipv4=${ip}`,
    ]),
  ],
};
