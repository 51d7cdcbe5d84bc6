import { QueryClientProvider } from '@tanstack/react-query';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { Router } from 'wouter';
import { cache } from './api/cache.ts';
import { prefix } from './api/prefix.ts';
import { App } from './shell/app.tsx';
import '@fontsource-variable/inter/wght.css';
import './styles/theme.css';
import './styles/shell.css';
import './styles/controls.css';
import './styles/content.css';
import './styles/tables.css';
import './styles/status.css';
import './styles/charts.css';

// The icon's address is relative, and a browser would work it out anew on each of the console's pages.
const icon = document.querySelector('link[rel=icon]') as HTMLLinkElement;
icon.setAttribute('href', icon.href);

createRoot(document.getElementById('root') as HTMLElement).render(
  <StrictMode>
    <QueryClientProvider client={cache}>
      <Router base={prefix}>
        <App />
      </Router>
    </QueryClientProvider>
  </StrictMode>,
);
