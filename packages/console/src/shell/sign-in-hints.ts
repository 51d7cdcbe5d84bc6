import { useEffect, useState } from 'react';

export interface SignInHints {
  /** It only fills in the form: a link that signed in by itself would let another site choose whose project one sees. */
  token?: string;
  /** Why single sign-on has just failed. */
  failure?: string;
}

/**
 * What an address that ends in `#token=...` or `#failure=...` says, which a browser never sends to a server. It is
 * dropped whenever someone is signed in, so that it does not wait in the form for the next person at this browser.
 */
export function useSignInHints(isSignedIn: boolean): SignInHints {
  const [hints, setHints] = useState<SignInHints>();

  useEffect(() => {
    function take() {
      const { hash, pathname, search } = window.location;
      const given: SignInHints = Object.fromEntries(new URLSearchParams(hash.slice(1)));
      if (!given.token && !given.failure) return;
      window.history.replaceState(null, '', pathname + search);
      setHints(given);
    }
    take();
    // A link to the page that is already open loads nothing.
    window.addEventListener('hashchange', take);
    return () => window.removeEventListener('hashchange', take);
  }, []);

  if (isSignedIn && hints) setHints(undefined);
  return hints ?? {};
}
