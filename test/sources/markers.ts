// Every credential and every row in this suite holds one of these, and no output may.
export const secret = 'the-secret-of-a-test';
export const rowContents = 'planted-row-9b7e';
