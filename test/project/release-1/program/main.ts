import { ApiObject } from 'cdk8s';
import { Cluster, Fact, Fleet, Unit } from 'fleetc';

const fleet = new Fleet();
const one = new Cluster(fleet, 'one');

new Unit(fleet, 'ordered', {
  clusters: [one],
  needs: { broker: Fact.serviceAddress(one, { namespace: 'default', name: 'broker' }).optional() },
  build: (chart, { facts }) => {
    const account = new ApiObject(chart, 'account', { apiVersion: 'v1', kind: 'ServiceAccount' });
    const data = { broker: facts.broker?.authority ?? 'none' };
    account.addDependency(new ApiObject(chart, 'settings', { apiVersion: 'v1', kind: 'ConfigMap', data }));
  },
});

fleet.synth();
