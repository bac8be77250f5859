/** The server's side of SCRAM-SHA-256 (RFC 5802 and RFC 7677), with no channel binding. */
import { createHash, createHmac, pbkdf2, randomBytes, timingSafeEqual } from 'node:crypto';
import { promisify } from 'node:util';
import { violation } from './body.js';

export const MECHANISM = 'SCRAM-SHA-256';

const ITERATIONS = 4096;
const KEY_BYTES = 32;

/** What is kept of a password. It is enough to check a client's proof, and not enough to make one. */
export interface Verifier {
  readonly salt: Buffer;
  readonly keys: readonly { readonly stored: Buffer; readonly server: Buffer }[];
}

export interface Exchange {
  readonly challenge: string;
  /** The server's last message, or nothing if the proof is wrong. */
  finish(clientFinal: string): string | undefined;
}

const hmac = (key: Buffer, text: string): Buffer => createHmac('sha256', key).update(text).digest();
const sha256 = (bytes: Buffer): Buffer => createHash('sha256').update(bytes).digest();

/** The mapping and normalisation of RFC 4013. */
function saslPrep(password: string): string {
  return password
    .replace(/[\p{Zs}\u200B]/gu, ' ')
    .replace(/[\u00AD\u1806\u2060\uFEFF]|\u034F|[\u180B-\u180D]|\u200C|\u200D|[\uFE00-\uFE0F]/g, '')
    .normalize('NFKC');
}

/**
 * libpq leaves a password as it is if SASLprep forbids one of its characters, some clients prepare
 * it even then, and some never do. So a proof of either form will do.
 */
export async function verifierOf(password: string): Promise<Verifier> {
  const salt = randomBytes(16);
  const forms = new Set([saslPrep(password) || password, password]);
  const keys = Array.from(forms, async (form) => {
    const salted = await promisify(pbkdf2)(form, salt, ITERATIONS, KEY_BYTES, 'sha256');
    return { stored: sha256(hmac(salted, 'Client Key')), server: hmac(salted, 'Server Key') };
  });
  return { salt, keys: await Promise.all(keys) };
}

const CLIENT_FIRST = /^([ny],,)(n=[^,]*,r=([\x21-\x2B\x2D-\x7E]+)(?:,.*)?)$/s;
const CLIENT_FINAL = /^(c=([^,]*),r=([^,]*)(?:,.*)?),p=([A-Za-z0-9+/]{43}=)$/s;

export function beginExchange({ salt, keys }: Verifier, clientFirst: string): Exchange {
  const first = CLIENT_FIRST.exec(clientFirst);
  if (!first) throw violation('the first SCRAM message is malformed, or asks for channel binding');
  const [, header, firstBare, clientNonce] = first;
  const nonce = clientNonce + randomBytes(18).toString('base64');
  const challenge = `r=${nonce},s=${salt.toString('base64')},i=${ITERATIONS}`;

  function finish(clientFinal: string): string | undefined {
    const final = CLIENT_FINAL.exec(clientFinal);
    if (!final || final[2] !== btoa(header) || final[3] !== nonce) {
      throw violation('the last SCRAM message is malformed, or is of another exchange');
    }
    const signed = `${firstBare},${challenge},${final[1]}`;
    const proof = Buffer.from(final[4], 'base64');
    const [proven] = keys.filter(({ stored }) => {
      const clientKey = Buffer.from(hmac(stored, signed).map((byte, i) => byte ^ proof[i]));
      return timingSafeEqual(sha256(clientKey), stored);
    });
    return proven && `v=${hmac(proven.server, signed).toString('base64')}`;
  }

  return { challenge, finish };
}
