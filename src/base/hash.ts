/** 52 bits of FNV-1a: stands in for an id that is only ever compared. */
export function fingerprint(text: string): number {
  let high = 0x811c9dc5 | 0;
  let low = 0x050c5d1f;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    high = Math.imul(high ^ code, 0x01000193);
    low = Math.imul(low ^ code, 0x5bd1e995);
  }
  return (high >>> 0) * 2 ** 20 + (low >>> 12);
}
