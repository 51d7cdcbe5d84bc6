const reasons = {
  passed: null,
  failed: { code: 'backup_truncated', message: 'The dump ends early.', remedy: 'Make a new one.' },
  infrastructure_error: { code: 'source_unreachable', message: 'No answer.', remedy: 'Try again.' },
};

/** Evidence of the size that a small database gives. */
export function evidenceOf(verdict, changes = {}) {
  return {
    version: 1,
    verdict,
    reason: reasons[verdict],
    backup: {
      location: '/backups/shop-2026-12-01.dump',
      format: 'postgres-custom',
      bytes: 52_000,
      sha256: 'c0ffee00'.repeat(8),
      createdAt: null,
    },
    engine: { name: 'postgres', version: '18.6' },
    facts: { complete: true, tables: 2, totalRows: 412, rows: { 'public.depots': 12, 'public.orders': 400 } },
    assertions: [],
    repairs: [],
    warnings: [],
    notProved: [],
    timings: { fetchMs: 1, restoreMs: 900, assertMs: 20, totalMs: 921 },
    ...changes,
  };
}
