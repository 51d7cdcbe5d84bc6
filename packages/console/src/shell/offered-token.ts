import { useEffect, useState } from 'react';

/**
 * The token from an address that ends in `#token=...`, which a browser never sends to a server. It only fills in the
 * form: a link that signed in by itself would let another site choose whose project a person sees. It is dropped
 * whenever someone is signed in, so that it does not wait in the form for the next person at this browser.
 */
export function useOfferedToken(isSignedIn: boolean): string | undefined {
  const [token, setToken] = useState<string>();

  useEffect(() => {
    function take() {
      const { hash, pathname, search } = window.location;
      const offered = new URLSearchParams(hash.slice(1)).get('token');
      if (!offered) return;
      window.history.replaceState(null, '', pathname + search);
      setToken(offered);
    }
    take();
    // A link to the page that is already open loads nothing.
    window.addEventListener('hashchange', take);
    return () => window.removeEventListener('hashchange', take);
  }, []);

  if (isSignedIn && token) setToken(undefined);
  return token;
}
