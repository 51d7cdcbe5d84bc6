import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

/** Writes a certificate that is its own authority. `names` are written like `DNS:localhost,IP:127.0.0.1`. */
export function makeCertificate(folder, names) {
  const [key, certificate] = ['key.pem', 'certificate.pem'].map((name) => join(folder, name));
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test'.split(' ');
  execFileSync(
    'openssl',
    [...request, '-addext', `subjectAltName=${names}`, '-keyout', key, '-out', certificate],
    { stdio: 'ignore' },
  );
  return { key, certificate };
}
