import { createHash, createPrivateKey, X509Certificate } from 'node:crypto';
import { readFileSync, watch, type FSWatcher } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { createSecureContext, type SecureContextOptions, type Server } from 'node:tls';

export interface ReloaderOptions {
  /** Where the serving Secret is mounted. */
  directory: string;
  /** `tls.crt` by default. */
  certificateFile?: string;
  /** `tls.key` by default. */
  keyFile?: string;
  /** Demand a client certificate from a CA in this file. It is followed like the others. */
  clientCaFile?: string;
  /** Node forgets a server's other TLS options on each reload, so give them here. */
  tls?: SecureContextOptions;
  /** Milliseconds between looks, for file systems that report no changes. 5000 by default. */
  interval?: number;
  onReload?: (certificate: X509Certificate) => void;
  /** The new files are broken, and the last good pair stays in use. A process warning by default. */
  onError?: (error: Error) => void;
}

export type ServerTlsOptions = SecureContextOptions & { requestCert: boolean; rejectUnauthorized: boolean };

interface Loaded {
  options: SecureContextOptions;
  certificate: X509Certificate;
}

/** Keeps TLS servers on the certificate in a mounted Secret. The constructor throws if there is no good pair. */
export class CertificateReloader {
  readonly #options: ReloaderOptions;
  readonly #paths: string[];
  readonly #servers = new Set<Pick<Server, 'setSecureContext'>>();
  readonly #watchers: FSWatcher[];
  readonly #timer: NodeJS.Timeout;
  #loaded: Loaded;
  #lastSeen: string;

  constructor(options: ReloaderOptions) {
    const { directory, certificateFile = 'tls.crt', keyFile = 'tls.key', clientCaFile, interval = 5000 } = options;
    this.#options = options;
    this.#paths = [certificateFile, keyFile, ...(clientCaFile ? [clientCaFile] : [])].map((file) =>
      resolve(directory, file),
    );
    const files = this.#read();
    this.#loaded = this.#load(files);
    this.#lastSeen = digest(files);
    this.#timer = setInterval(() => this.reload(), interval).unref();
    // The kubelet swaps a symlink to a new folder, so a watch on a file would go deaf after one change.
    this.#watchers = [...new Set(this.#paths.map((path) => dirname(path)))].flatMap((folder) => this.#watch(folder));
  }

  /** The certificate in use. */
  get certificate(): X509Certificate {
    return this.#loaded.certificate;
  }

  /** The options to create a server with. */
  serverOptions(): ServerTlsOptions {
    const demand = this.#options.clientCaFile !== undefined;
    return { ...this.#loaded.options, requestCert: demand, rejectUnauthorized: demand };
  }

  /** New connections to `server` get each new certificate; open ones go on. */
  attach<T extends Pick<Server, 'setSecureContext'>>(server: T): T {
    server.setSecureContext(this.#loaded.options);
    this.#servers.add(server);
    return server;
  }

  /** Looks at the files now. True when a new pair was taken into use. */
  reload(): boolean {
    let seen: string | undefined;
    try {
      const files = this.#read();
      seen = digest(files);
      if (seen === this.#lastSeen) return false;
      this.#loaded = this.#load(files);
    } catch (error) {
      seen ??= String(error);
      if (seen !== this.#lastSeen) this.#report(error as Error);
      return false;
    } finally {
      this.#lastSeen = seen ?? '';
    }
    for (const server of this.#servers) server.setSecureContext(this.#loaded.options);
    this.#options.onReload?.(this.#loaded.certificate);
    return true;
  }

  close(): void {
    clearInterval(this.#timer);
    for (const watcher of this.#watchers) watcher.close();
  }

  #report(error: Error): void {
    if (this.#options.onError) this.#options.onError(error);
    else process.emitWarning(error);
  }

  #read(): Buffer[] {
    return this.#paths.map((path) => readFileSync(path));
  }

  #load([cert, key, ca]: Buffer[]): Loaded {
    try {
      const certificate = new X509Certificate(cert ?? '');
      // OpenSSL takes a key of another type without a word, and then fails every handshake.
      if (!certificate.checkPrivateKey(createPrivateKey(key ?? '')))
        throw new Error('the key does not belong to the certificate');
      if (ca) new X509Certificate(ca);
      const options = { ...this.#options.tls, cert, key, ...(ca && { ca }) };
      createSecureContext(options);
      return { options, certificate };
    } catch (cause) {
      throw new Error(`${this.#paths.join(', ')} cannot be served: ${(cause as Error).message}`, { cause });
    }
  }

  #watch(folder: string): FSWatcher[] {
    try {
      return [watch(folder, { persistent: false }, () => this.reload()).on('error', () => undefined)];
    } catch {
      // A node can run out of inotify instances; the timer still notices.
      return [];
    }
  }
}

function digest(files: Buffer[]): string {
  return files.reduce((hash, file) => hash.update(`${file.length}:`).update(file), createHash('sha256')).digest('hex');
}
