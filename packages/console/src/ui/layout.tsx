import { Fragment, type ReactNode, useId } from 'react';

interface HeadingProps {
  title: string;
  /** Goes beside the title. */
  status?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

export function PageHeading({ title, status, actions, children }: HeadingProps) {
  return (
    <div className="page-heading">
      <title>{`${title} · Restoreproof`}</title>
      <div>
        <div className="page-title">
          <h1>{title}</h1>
          {status}
        </div>
        {children && <p className="muted">{children}</p>}
      </div>
      {actions && <div className="actions">{actions}</div>}
    </div>
  );
}

export function Panel({ title, aside, children }: { title: string; aside?: ReactNode; children: ReactNode }) {
  const id = useId();
  return (
    <section className="panel" aria-labelledby={id}>
      <div className="panel-heading">
        <h2 id={id}>{title}</h2>
        {aside && <div className="actions muted">{aside}</div>}
      </div>
      {children}
    </section>
  );
}

export function Empty({ children }: { children: ReactNode }) {
  return <p className="empty">{children}</p>;
}

/** Named values. One that is null, undefined or false is left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }) {
  const known = Object.entries(facts).filter(([, value]) => value != null && value !== false);
  return (
    <dl className="facts">
      {known.map(([name, value]) => (
        <Fragment key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
    </dl>
  );
}

/** A row of a page's headline values. */
export function Figures({ figures }: { figures: Record<string, ReactNode> }) {
  return (
    <dl className="panel figures">
      {Object.entries(figures).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value ?? <None />}</dd>
        </div>
      ))}
    </dl>
  );
}

export function None() {
  return <span className="muted none">–</span>;
}
