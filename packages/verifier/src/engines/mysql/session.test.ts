import { expect, test } from 'vitest';
import { Session } from './session.ts';

test('a client replays what still holds, and not what was set and set back for earlier tables', () => {
  const table = [
    '/*!40101 SET @saved_cs_client     = @@character_set_client */;',
    '/*!50503 SET character_set_client = utf8mb4 */;',
    '/*!40101 SET character_set_client = @saved_cs_client */;',
  ];
  const lines = ['/*!50503 SET NAMES latin1 */;', 'USE `a`;', ...table, 'USE `b`;', ...table];
  const session = new Session();
  for (const [at, text] of lines.entries()) session.add(at + 1, text);

  expect(session.before(99)).toEqual([lines[0], 'USE `b`;']);
  expect(session.before(5)).toEqual([lines[0], 'USE `a`;', table[0], table[1]]);
});
