// The example workflows, and users' text as GitHub's own Markdown library reads it.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { compared, OUTCOMES, startCalls } from '../support/forge-checks.js';
import { forgeTool } from '../support/gitea.js';
import { root } from '../support/harness.js';

test('actionlint accepts the example workflows, and the manual shows one as it is', () => {
  const files = ['github', 'gitea'].map((name) => join(root, `examples/ci/${name}.yml`));
  assert.equal(execFileSync(forgeTool('actionlint'), files, { encoding: 'utf8' }), '');
  const [, shown] = readFileSync(join(root, 'docs/pull-requests.md'), 'utf8').match(
    /```yaml\n([^]*?)```/,
  );
  assert.ok(readFileSync(files[0], 'utf8').endsWith(shown));
});

const PIECES = [
  ...['@team', 'fixes #1', 'GH-2', '!3', '/close', '\n/merge', '<b>', '</details>', '<!--', '&lt;'],
  ...['`', '``', '|', '*', '**', '_', '~~', '[a](b)', 'www.example.org', 'https://example.org'],
  ...['a@example.org', ':smile:', '$x$', ' ', ' ', 'sum', 'n=1', 'ü', '\\', '#', '-', '1.', '+'],
];
const ENTITIES = { '&lt;': '<', '&gt;': '>', '&quot;': '"', '&amp;': '&' };
const squeeze = (text) => text.replace(/\s+/g, ' ').trim();
const read = (html) => html.replace(/<\/?code>/g, '').replace(/&\w+;/g, (name) => ENTITIES[name]);

test('a name reads as it is, in its cell and in its note, and refers to nothing', async (t) => {
  const call = startCalls(t);
  let seed = 1;
  const pick = () => PIECES[(seed = (seed * 48271) % 2147483647) % PIECES.length];
  for (let round = 0; round < 100; round++) {
    const names = Array.from({ length: 10 }, () => `${pick()}${pick()}${pick()}${pick()}k`);
    const comparisons = names.map((name, i) =>
      compared(name, 'slower', 20 - i, { differences: ['more'] }),
    );
    const answer = { base: 'b'.repeat(40), comparisons };
    const input = await call('write', { answer, outcome: OUTCOMES.slower });
    const extensions = ['table', 'autolink', 'strikethrough'].flatMap((name) => ['-e', name]);
    const html = execFileSync(forgeTool('cmark-gfm'), extensions, { input, encoding: 'utf8' });
    const cells = html.match(/(?<=<tr>\n<td>).*(?=<\/td>)/g);
    const notes = html.match(/(?<=^<li>).*(?=: more<\/li>)/gm);
    for (const found of [cells, notes]) {
      assert.deepEqual(found.map(read), names.map(squeeze), input);
      for (const text of found)
        assert.doesNotMatch(text.replace(/<code>.*?<\/code>/g, ''), /[<@#!$]/);
    }
    assert.doesNotMatch(input, /^\s*\//m);
  }
});
