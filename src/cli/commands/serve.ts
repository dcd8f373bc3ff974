import { InputError, messageOf } from '../../lib/errors.ts';
import { HOUR } from '../../lib/time.ts';
import { EXIT, untilStopped, type Command, type Invocation } from '../command.ts';
import { startExample } from '../serve/example.ts';
import { CertificateReloader } from '../serve/reloader.ts';

function openReloader({ flags, log }: Invocation): CertificateReloader {
  const options = { directory: flags.required('cert-dir'), clientCaFile: flags.optional('client-ca') };
  try {
    return new CertificateReloader({
      ...options,
      onReload: ({ fingerprint256, validTo }) => {
        log.info('Serving a new certificate.', { fingerprint: fingerprint256, notAfter: validTo });
      },
      onError: ({ message }) => {
        log.warn(`Keeping the last good certificate: ${message}`);
      },
    });
  } catch (error) {
    throw new InputError(`${messageOf(error)}. Mount the serving Secret, and name its folder with --cert-dir.`);
  }
}

export const serve: Command = {
  name: 'serve',
  summary: 'Run the example admission webhook',
  flags: {
    'cert-dir': {
      describe: 'Folder with tls.crt and tls.key',
      type: 'string',
      default: '/tmp/k8s-webhook-server/serving-certs',
    },
    'client-ca': { describe: 'Demand a client certificate from a CA in this file', type: 'string' },
    port: { describe: 'Port for AdmissionReviews', type: 'string', default: '9443' },
    'health-port': { describe: 'Plain HTTP port for /healthz and /readyz', type: 'string', default: '8080' },
    'shutdown-delay': { describe: 'Go on serving for this long after SIGTERM', type: 'string', default: '5s' },
    'keep-alive': {
      describe: 'Keep connections open; without it every request verifies the certificate',
      type: 'boolean',
      default: true,
    },
  },
  examples: [['--cert-dir ./certs', 'Serve tls.crt and tls.key of that folder, and reload them']],
  async run(invocation) {
    const { flags, log, stop } = invocation;
    const options = {
      port: flags.port('port'),
      healthPort: flags.port('health-port'),
      shutdownDelay: flags.duration('shutdown-delay', 0, HOUR),
      keepAlive: flags.isOn('keep-alive'),
    };
    const example = await startExample(openReloader(invocation), options);
    log.info('Serving.', { port: example.port, healthPort: example.healthPort });
    await untilStopped(stop);
    await example.shutDown();
    log.info('Stopped.');
    return EXIT.ok;
  },
};
