// The example's policy. It is harmless: it only denies what asks to be denied.

interface AdmissionRequest {
  uid: string;
  object?: { metadata?: { labels?: Record<string, string>; annotations?: Record<string, string> } } | null;
}

export interface AdmissionResponse {
  uid: string;
  allowed: boolean;
  status?: { code: number; message: string };
  warnings?: string[];
  patchType?: 'JSONPatch';
  patch?: string;
}

const DENY_LABEL = 'webhook-certs/deny';
const MUTATED_ANNOTATION = 'webhook-certs/mutated';

export function parseReview(body: string): { apiVersion: string; request: AdmissionRequest } | undefined {
  try {
    const review = JSON.parse(body) as { apiVersion?: string; kind?: unknown; request?: Partial<AdmissionRequest> };
    const { apiVersion = 'admission.k8s.io/v1', kind, request } = review;
    const uid = request?.uid;
    return kind === 'AdmissionReview' && typeof uid === 'string'
      ? { apiVersion, request: { ...request, uid } }
      : undefined;
  } catch {
    return undefined;
  }
}

export function admit({ uid, object }: AdmissionRequest, path: string): AdmissionResponse {
  const metadata = object?.metadata;
  if (metadata?.labels?.[DENY_LABEL] === 'true') {
    return { uid, allowed: false, status: { code: 403, message: `the label ${DENY_LABEL} asks for this` } };
  }
  if (!path.startsWith('/mutate') || !metadata)
    return { uid, allowed: true, warnings: ['admitted by the webhook-certs example'] };
  const patch = [
    { op: 'add', path: '/metadata/annotations', value: { ...metadata.annotations, [MUTATED_ANNOTATION]: 'true' } },
  ];
  return { uid, allowed: true, patchType: 'JSONPatch', patch: Buffer.from(JSON.stringify(patch)).toString('base64') };
}
