export interface ReasonDefinition {
  verdict: 'failed' | 'infrastructure_error' | 'cancelled';
  /** Whether another attempt could end differently. */
  retry?: true;
  /** One sentence for the reference. */
  meaning: string;
}
