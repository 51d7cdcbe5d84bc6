import type { ReasonDefinition } from './definition.ts';

/** Why the verifier did not pass a backup. Codes are stable: add to them, never rename one. */
export const verifierReasons = {
  no_backup: { verdict: 'failed', meaning: 'The source was read, and holds no matching backup.' },
  backup_empty: { verdict: 'failed', meaning: 'The backup holds no bytes, tables, rows or files.' },
  backup_truncated: { verdict: 'failed', meaning: 'The backup ends early.' },
  backup_corrupt: { verdict: 'failed', meaning: 'A checksum or an integrity check shows damage.' },
  restore_failed: { verdict: 'failed', meaning: "The engine's own programs could not load the backup." },
  assertion_failed: { verdict: 'failed', meaning: 'The backup restored, and an assertion does not hold.' },
  source_unreachable: {
    verdict: 'infrastructure_error',
    retry: true,
    meaning: 'The source could not be reached or read.',
  },
  timeout: { verdict: 'infrastructure_error', meaning: "The attempt ran past the plan's `timeout`." },
  scratch_full: { verdict: 'infrastructure_error', meaning: 'The scratch space ran out.' },
  version_mismatch: {
    verdict: 'infrastructure_error',
    meaning: "The backup needs another version of the engine's programs.",
  },
} as const satisfies Record<string, ReasonDefinition>;
