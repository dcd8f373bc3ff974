// Labels, selectors and a webhook's scope, from manifests that no API server has checked yet.
import type { AdmissionScope } from '../cluster/targets/kinds.ts';
import type { Labels, LabelSelector } from '../lib/selectors.ts';
import { asList, asMap, asText, dig, type Value } from '../lib/yaml/value.ts';

const asTexts = (value: Value | undefined): string[] => asList(value).map(asText);

export function asLabels(value: Value | undefined): Labels {
  return Object.fromEntries(Object.entries(asMap(value)).map(([key, text]) => [key, asText(text)]));
}

export function asSelector(value: Value | undefined): LabelSelector {
  return {
    matchLabels: asLabels(dig(value, 'matchLabels')),
    matchExpressions: asList(dig(value, 'matchExpressions')).map((requirement) => ({
      key: asText(dig(requirement, 'key')),
      operator: asText(dig(requirement, 'operator')),
      values: asTexts(dig(requirement, 'values')),
    })),
  };
}

export function asScope(webhook: Value | undefined): AdmissionScope {
  return {
    failurePolicy: asText(dig(webhook, 'failurePolicy')),
    rules: asList(dig(webhook, 'rules')).map((rule) => ({
      operations: asTexts(dig(rule, 'operations')),
      apiGroups: asTexts(dig(rule, 'apiGroups')),
      resources: asTexts(dig(rule, 'resources')),
      scope: asText(dig(rule, 'scope')),
    })),
    namespaceSelector: asSelector(dig(webhook, 'namespaceSelector')),
    objectSelector: asSelector(dig(webhook, 'objectSelector')),
  };
}
