// The manual: its links lead somewhere, and its example configuration loads.
import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { test } from 'node:test';
import { eventually, root, Sandbox } from '../support/harness.js';

const readme = join(root, 'README.md');
const pages = readdirSync(join(root, 'docs'))
  .filter((name) => name.endsWith('.md'))
  .map((name) => join(root, 'docs', name));

const prose = (page) => readFileSync(page, 'utf8').replace(/^```[^]*?^```/gm, '');

/** The anchors that GitHub gives a page's headings. */
function anchorsIn(page) {
  return [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );
}

function localLinksIn(page) {
  const text = prose(page).replace(/`[^`\n]*`/g, '');
  return [...text.matchAll(/\]\((?!\w+:)([^)#\s]*)(?:#([^)\s]*))?\)/g)].map(([, path, anchor]) => ({
    target: path ? join(dirname(page), path) : page,
    anchor,
  }));
}

test('every link leads to a file, and to a heading in it', () => {
  const broken = [readme, ...pages].flatMap((page) =>
    localLinksIn(page)
      .filter(
        ({ target, anchor }) =>
          !existsSync(target) || (anchor && !anchorsIn(target).includes(anchor)),
      )
      .map(
        ({ target, anchor = '' }) => `${relative(root, page)}: ${relative(root, target)}#${anchor}`,
      ),
  );
  assert.deepEqual(broken, []);
});

test('the README links to every page', () => {
  const linked = localLinksIn(readme).map(({ target }) => target);
  assert.deepEqual(
    pages.filter((page) => !linked.includes(page)),
    [],
  );
});

test('api.md names every route, and each of its filters', () => {
  const { paths } = JSON.parse(readFileSync(join(root, 'schema/openapi.json')));
  const manual = ['api.md', 'optimizing.md']
    .map((page) => prose(join(root, 'docs', page)))
    .join('');
  const rows = manual.split('\n').filter((line) => /^\| `|^Paths/.test(line));
  const implied = {
    'by run': 'branch commit since until',
    Names: 'project benchmark variant params device metric method',
  };
  const missing = Object.entries(paths).flatMap(([path, methods]) =>
    Object.values(methods).flatMap(({ parameters = [] }) => {
      const last = path
        .split('/')
        .filter((part) => !part.startsWith('{'))
        .at(-1);
      const filters = parameters.filter((one) => one.in === 'query').map(({ name }) => name);
      const isDescribed = rows
        .map((row) => row.replace(/by run|Names/g, (word) => implied[word]))
        .some((row) => [last, ...filters].every((name) => RegExp(`\\b${name}\\b`).test(row)));
      return isDescribed ? [] : path;
    }),
  );
  assert.deepEqual(missing, []);
});

test('the example configuration queues its benchmarks', async (t) => {
  const example = join(root, 'deploy/warptrend.example.yaml');
  const daemon = await new Sandbox(t).serve(['--config', example]);
  const jobs = await eventually(async () => {
    const { items } = await daemon.get('jobs');
    return items.length >= 4 && items;
  }, 'the jobs');
  assert.deepEqual(jobs.map(({ title }) => title).sort(), ['dot', 'filter', 'l2_batch', 'sum']);
});
