// The annotations by which other tools are asked to inject a caBundle.

export const FROM_CERTIFICATE = 'cert-manager.io/inject-ca-from';
export const FROM_SECRET = 'cert-manager.io/inject-ca-from-secret';
export const FROM_API_SERVER = 'cert-manager.io/inject-apiserver-ca';

const NAMES_OBJECT = /^[^/\s]+\/[^/\s]+$/;
const IS_ON = /^true$/i;

/** Each annotation, and the values on which its injector acts. Charts write "none" or "/" to switch one off. */
const INJECTORS: Record<string, RegExp> = {
  [FROM_CERTIFICATE]: NAMES_OBJECT,
  [FROM_SECRET]: NAMES_OBJECT,
  [FROM_API_SERVER]: IS_ON,
  'service.beta.openshift.io/inject-cabundle': IS_ON,
  'service.alpha.openshift.io/inject-cabundle': IS_ON,
};

/** The annotation that is in effect, if there is one. */
export function injectorOf(annotations: Record<string, string>): string | undefined {
  return Object.keys(INJECTORS).find((key) => INJECTORS[key]?.test(annotations[key] ?? ''));
}
