/** Folds a whole number into a 32-bit hash. */
export function mix(hash, number) {
  const mixed = Math.imul(hash ^ number, 0x9e3779b1);
  return mixed ^ (mixed >>> 15);
}

/** Folds a string into a 32-bit hash. */
export function mixText(hash, text) {
  let folded = 0;
  for (let i = 0; i < text.length; i++) folded = (Math.imul(folded, 31) + text.charCodeAt(i)) | 0;
  return mix(hash, folded);
}
