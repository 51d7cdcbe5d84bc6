export interface ReasonDefinition {
  verdict: 'failed' | 'infrastructure_error' | 'cancelled';
  /** Whether another attempt could end differently. */
  retry?: true;
  /** Whether every later check would end the same way, until someone mends the cause. */
  lasting?: true;
  /** One sentence for the reference. */
  meaning: string;
}
