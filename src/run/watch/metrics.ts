import { collectDefaultMetrics, Counter, Gauge, Registry } from 'prom-client';
import { SECOND } from '../../lib/time.ts';
import { isFailure } from '../../plan/model/finding.ts';
import { stalePods } from '../../plan/pods/stale.ts';
import type { Step } from '../../plan/steps.ts';
import type { Planned } from '../preview.ts';

export class Metrics {
  readonly registry = new Registry();
  readonly #certificateExpiry = this.#gauge(
    'certificate_expiry_timestamp_seconds',
    'When the certificate in the serving Secret ends. An additional one has the label secret.',
    ['secret'],
  );
  readonly #servedExpiry = this.#gauge(
    'served_expiry_timestamp_seconds',
    'When the first certificate that a pod serves ends. An additional one has the label secret.',
    ['secret'],
  );
  readonly #caExpiry = this.#gauge(
    'ca_expiry_timestamp_seconds',
    'When the longest-lived CA that is not retired ends.',
  );
  readonly #lastSuccess = this.#gauge('last_success_timestamp_seconds', 'When a pass last ended without an error.');
  readonly #stalePods = this.#gauge('stale_pods', 'Pods that serve a superseded certificate.');
  readonly #repairs = this.#counter('repairs_total', 'Writes that were made.', ['action', 'reason']);
  readonly #failures = this.#counter('failures_total', 'Passes that ended with an error.', []);

  constructor() {
    collectDefaultMetrics({ register: this.registry });
  }

  recordStep({ action, notes }: Step): void {
    this.#repairs.inc({ action, reason: notes[0]?.reason });
  }

  recordFailure(): void {
    this.#failures.inc();
  }

  recordPass({ observed, plan }: Planned, now: number): void {
    observed.certificates.forEach(({ secret, serving, pods }, index) => {
      const labels = index === 0 ? {} : { secret };
      const certificateEnd = serving?.chain?.[0].notAfter ?? 0;
      const servedEnds = pods.pods.flatMap(({ chain }) => chain?.[0].notAfter ?? []);
      this.#certificateExpiry.set(labels, certificateEnd / SECOND);
      this.#servedExpiry.set(labels, (servedEnds.length > 0 ? Math.min(...servedEnds) : certificateEnd) / SECOND);
    });
    const caEnds = (observed.record?.trusted ?? [])
      .filter((ca) => ca.retiredAt === undefined)
      .map((ca) => ca.certificate.notAfter);
    this.#caExpiry.set(Math.max(0, ...caEnds) / SECOND);
    this.#stalePods.set(observed.certificates.flatMap(({ serving, pods }) => stalePods(pods, serving?.chain)).length);
    if (plan.findings.some(isFailure)) this.recordFailure();
    else this.#lastSuccess.set(now / SECOND);
  }

  #gauge(name: string, help: string, labelNames: string[] = []): Gauge {
    return new Gauge({ name: `webhook_certs_${name}`, help, labelNames, registers: [this.registry] });
  }

  #counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name: `webhook_certs_${name}`, help, labelNames, registers: [this.registry] });
  }
}
