import type { Caller } from '@restoreproof/workflows/api';
import { defaultProject } from '@restoreproof/workflows/schemas';
import { useQuery } from '@tanstack/react-query';
import { useEffect, useRef } from 'react';
import { Redirect, Route, Switch, useLocation } from 'wouter';
import { callerQuery } from '../api/cache.ts';
import { Failure } from '../ui/loaded.tsx';
import { reachesEveryProject, roleOf } from './caller.ts';
import { Header } from './header.tsx';
import { OutageNotice } from './outage-notice.tsx';
import { Pages } from './pages.tsx';
import { type Project, ProjectContext, projectPage } from './project.ts';
import { SignIn } from './sign-in.tsx';
import { useSignInHints } from './sign-in-hints.ts';
import { ProjectOutOfReach, UnknownProjectNotice } from './wrong-project.tsx';

export function App() {
  const { data: caller, error } = useQuery(callerQuery);
  const hints = useSignInHints(Boolean(caller));

  // Signing in keeps the address, so a link from a notification still leads to its page.
  if (caller === null) return <SignIn hints={hints} />;
  if (caller === undefined) {
    return (
      <main>
        <title>Restoreproof</title>
        <Failure error={error} />
      </main>
    );
  }

  return (
    <Switch>
      <Route path="/projects/:name/*?">
        {({ name }) => <ProjectShell key={name} wanted={name} caller={caller} />}
      </Route>
      <Redirect to={projectPage(caller.project ?? defaultProject)} replace />
    </Switch>
  );
}

function ProjectShell({ wanted, caller }: { wanted: string; caller: Caller }) {
  // The header always leads to a project that the caller reaches.
  const name = roleOf(caller, wanted) ? wanted : (caller.project ?? wanted);
  const role = roleOf(caller, name);
  const [address] = useLocation();
  const main = useRef<HTMLElement>(null);
  const lastAddress = useRef(address);

  // What a browser does by itself when it loads a new page.
  useEffect(() => {
    if (lastAddress.current === address) return;
    lastAddress.current = address;
    main.current?.focus({ preventScroll: true });
    window.scrollTo(0, 0);
  }, [address]);

  const project: Project = {
    name,
    page: (...segments) => projectPage(name, ...segments),
    api: (...segments) => `/v1${projectPage(name, ...segments)}`,
    mayOperate: role !== 'viewer',
    mayConfigure: role === 'operator' || role === 'admin',
    mayAdminister: role === 'admin',
  };

  return (
    <ProjectContext value={project}>
      <a className="skip-link" href="#content">
        Skip to the content
      </a>
      <Header caller={caller} />
      <OutageNotice />
      <main id="content" ref={main} tabIndex={-1}>
        {reachesEveryProject(caller) && <UnknownProjectNotice />}
        {name === wanted ? <Pages key={address} /> : <ProjectOutOfReach wanted={wanted} caller={caller} />}
      </main>
    </ProjectContext>
  );
}
