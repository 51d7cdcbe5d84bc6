export interface Archive {
  /** Resolves once the text is safely there. The same path always gets the same text. */
  put(path: string, text: string): Promise<void>;
}
