import type { Data, Decimal } from 'apache-arrow';
import { doesNotFit } from './misfit.js';
import { wordsOf } from './numbers.js';

export function readDecimals(data: Data<Decimal>): string[] {
  const words = wordsOf(data.values);
  const { stride } = data;
  const out = new Array<string>(data.length);
  for (let i = 0; i < out.length; i++) {
    out[i] = placePoint(String(unscaled(words, i * stride, stride)), data.type.scale);
  }
  return out;
}

function unscaled(words: Int32Array, start: number, count: number): number | bigint {
  let top = start + count - 1;
  while (top > start && words[top] === words[top - 1]! >> 31) top--;
  const high = words[top]!;
  if (top === start) return high;
  if (top === start + 1 && Math.abs(high) < 2 ** 20) return high * 2 ** 32 + (words[start]! >>> 0);
  let value = BigInt(high);
  while (top-- > start) value = (value << 32n) | BigInt(words[top]! >>> 0);
  return value;
}

function placePoint(integer: string, scale: number): string {
  if (scale <= 0) return integer === '0' ? integer : integer + '0'.repeat(-scale);
  const sign = integer.startsWith('-') ? '-' : '';
  const digits = integer.slice(sign.length).padStart(scale + 1, '0');
  return `${sign}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

export function fillDecimals(values: readonly unknown[], type: Decimal): Uint32Array {
  const stride = type.bitWidth / 32;
  const words = new Uint32Array(values.length * stride);
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (value == null) continue;
    const numeric = typeof value === 'string' || typeof value === 'number' || typeof value === 'bigint';
    let rest = numeric ? parseUnscaled(String(value), type) : undefined;
    if (rest === undefined) {
      throw doesNotFit(i, value, type, `${type.precision} digits, ${type.scale} of them after the point`);
    }
    for (let word = 0; word < stride; word++, rest >>= 32n) {
      words[i * stride + word] = Number(BigInt.asUintN(32, rest));
    }
  }
  return words;
}

const DECIMAL = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d{1,3}))?$/i;

/** Undefined where a digit would be lost. */
function parseUnscaled(text: string, { scale, precision }: Decimal): bigint | undefined {
  const match = DECIMAL.exec(text);
  if (!match) return undefined;
  const [, sign = '', whole = '', fraction = '', exponent = '0'] = match;
  const shift = scale - fraction.length + Number(exponent);
  const written = (whole + fraction).replace(/^0+/, '');
  if (written === '') return 0n;
  if (shift < 0 && /[1-9]/.test(written.slice(shift))) return undefined;
  const digits = shift < 0 ? written.slice(0, shift) : written + '0'.repeat(shift);
  return digits.length > precision ? undefined : BigInt(sign + digits);
}
