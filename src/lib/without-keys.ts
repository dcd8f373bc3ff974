const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(-----END [A-Z ]*PRIVATE KEY-----|$)/g;
/** "-----BEGIN" in base64, as the value of a Secret's key starts. */
const ENCODED_PEM = /LS0tLS1CRUdJTi[A-Za-z0-9+/=]*/g;
/** Node names the whole URL of a proxy that fails. */
const URL_PASSWORD = /(?<=:\/\/)[^\s/@]+@/g;

/** The last line of defence: no message is meant to hold a key, but an admission webhook may echo one. */
export function withoutKeys(text: string): string {
  return text.replace(PRIVATE_KEY, '[private key]').replace(ENCODED_PEM, '[PEM]').replace(URL_PASSWORD, '[user]@');
}
