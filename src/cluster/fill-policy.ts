/** Where a cluster may serve the fill policy and its binding, the newest version first. */
export const FILL_API_PATHS = ['v1', 'v1beta1'].map((version) => `/apis/admissionregistration.k8s.io/${version}`);
