import type { TokenView } from '@restoreproof/workflows/api';
import { changeCaller } from '../api/cache.ts';
import { post } from '../api/client.ts';
import { Field, Form } from '../ui/form.tsx';
import logo from './logo.svg';

async function signIn({ token }: Record<string, string>) {
  changeCaller(await post<TokenView>('/v1/sign-in', { token }));
}

export function SignIn({ offeredToken }: { offeredToken: string | undefined }) {
  return (
    <main className="sign-in">
      <title>Sign in · Restoreproof</title>
      <img src={logo} alt="" width={44} height={44} />
      <h1>Sign in to Restoreproof</h1>
      <div className="panel padded">
        <Form key={offeredToken} verb="Sign in" submit={signIn}>
          <Field
            label="Token"
            name="token"
            type="password"
            autoComplete="current-password"
            defaultValue={offeredToken}
            required
            autoFocus
          />
        </Form>
      </div>
      <p className="muted">
        <code>restoreproof up</code> prints the admin token when it first starts. An admin can create a token
        for you.
      </p>
    </main>
  );
}
