import { z } from 'zod';
import { anyValue, ask, askAddress, ingressHosts, optionalNeed, pinnedNeed, type Need } from '../model/needs.js';
import { needSpec, type NeedSpec } from '../model/specs/need.js';
import { unitSettings } from '../model/specs/unit.js';
import { checked, declareUnit, unitBinding, type Declaring, type Draft } from './declare.js';
import { toolShape, toolSources } from './rendered.js';

export const yamlUnitSpec = z.strictObject({
  ...unitBinding.shape,
  ...unitSettings.shape,
  ...toolShape,
  /** Facts that its templates read as `.facts.NAME`. The unit is held until they are known. */
  needs: z.record(z.string().regex(/^[A-Za-z_]\w*$/, 'use letters, digits and "_"'), needSpec).optional(),
});

export function declareYamlUnit(draft: Draft, declaring: Declaring): void {
  const valid = checked(yamlUnitSpec, draft, declaring.report);
  // A faulty unit is still declared, so that the bindings that name it raise no errors of their own.
  const { clusters, optional, needs = {}, helm, kustomize, ...settings } = valid?.spec ?? {};
  const sources = toolSources(draft, valid && { helm, kustomize }, declaring);
  const needsOn = (cluster: string): Record<string, Need> =>
    Object.fromEntries(Object.entries(needs).map(([name, spec]) => [name, needOf(spec, cluster)]));
  declareUnit(
    draft,
    { namespace: settings.namespace, sources, on: ({ name }) => ({ settings, needs: needsOn(name) }) },
    declaring,
  );
}

function needOf(spec: NeedSpec, consumer: string): Need {
  const need = queryOf(spec, spec.cluster ?? consumer);
  const kept = spec.pinned ? pinnedNeed(need) : need;
  return spec.optional ? optionalNeed(kept) : kept;
}

function queryOf(spec: NeedSpec, cluster: string): Need {
  if (spec.field) {
    const { expression, schema, ...object } = spec.field;
    const type = schema ? z.fromJSONSchema(schema as z.core.JSONSchema.JSONSchema) : anyValue;
    return ask({ type: 'field', cluster, object, expression, schema }, type);
  }
  if (spec.serviceAddress) {
    const { namespace, name, ...options } = spec.serviceAddress;
    return askAddress({
      type: 'serviceAddress',
      cluster,
      object: { apiVersion: 'v1', kind: 'Service', namespace, name },
      options,
    });
  }
  const object = { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', name: '', ...spec.ingressHosts };
  return ask({ type: 'ingressHosts', cluster, object }, ingressHosts);
}
