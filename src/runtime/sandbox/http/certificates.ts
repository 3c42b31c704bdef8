import 'reflect-metadata/lite';
import { KeyObject } from 'node:crypto';
import { isIP } from 'node:net';
import { createSecureContext, type SecureContext } from 'node:tls';
import * as x509 from '@peculiar/x509';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const DAY_MS = 24 * 60 * 60 * 1000;

export interface CertificateAuthority {
  /** In PEM. */
  certificate: string;
  createContext(hostname: string): Promise<SecureContext>;
}

/** The authority's private key is not extractable, so it exists only in this process's memory. */
export async function createCertificateAuthority(): Promise<CertificateAuthority> {
  const authorityKeys = await crypto.subtle.generateKey(ALGORITHM, false, ['sign', 'verify']);
  const serverKeys = await crypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
  const key = KeyObject.from(serverKeys.privateKey).export({ type: 'pkcs8', format: 'pem' });
  const issuer = 'CN=skillgauge sandbox';
  // Python 3.13 and later require both key identifiers.
  const signCertificate = async (
    subject: string,
    publicKey: x509.PublicKeyType,
    extensions: x509.Extension[],
  ) =>
    x509.X509CertificateGenerator.create({
      ...{ subject, issuer, publicKey, signingKey: authorityKeys.privateKey, signingAlgorithm: ALGORITHM },
      notBefore: new Date(Date.now() - DAY_MS),
      notAfter: new Date(Date.now() + 365 * DAY_MS),
      extensions: [
        ...extensions,
        await x509.SubjectKeyIdentifierExtension.create(publicKey),
        await x509.AuthorityKeyIdentifierExtension.create(authorityKeys.publicKey),
      ],
    }).then((certificate) => certificate.toString('pem'));

  return {
    certificate: await signCertificate(issuer, authorityKeys.publicKey, [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
    ]),
    async createContext(hostname) {
      const names = [hostname, 'localhost', '127.0.0.1'].map(
        (value) => ({ type: isIP(value) ? 'ip' : 'dns', value }) as const,
      );
      const cert = await signCertificate('CN=skillgauge stub', serverKeys.publicKey, [
        new x509.SubjectAlternativeNameExtension(names),
        new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
      ]);
      return createSecureContext({ key, cert });
    },
  };
}
