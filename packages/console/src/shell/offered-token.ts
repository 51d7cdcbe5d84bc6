/**
 * Takes the token out of an address that ends in `#token=...`, which a browser never sends to a server. It only fills
 * in the form: a link that signed in by itself would let another site choose whose project a person sees.
 */
export function takeOfferedToken(): string | undefined {
  const { hash, pathname, search } = window.location;
  const token = new URLSearchParams(hash.slice(1)).get('token');
  if (!token) return undefined;

  window.history.replaceState(null, '', pathname + search);
  return token;
}
