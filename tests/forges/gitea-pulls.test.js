// A watch's pull requests on a real Gitea.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';

import { Gitea } from '../support/gitea.js';
import { checkPulls } from '../support/pull-checks.js';
import { Gated } from '../support/pulls.js';

const gitea = await Gitea.start({ after });
const start = (t, directory) => gitea.repository(directory);

checkPulls('gitea', start);

test('a private repository is gated, and a merged pull request keeps its verdict', async (t) => {
  const gated = await Gated.start(t, start);
  const { forge } = gated;
  await gitea.api('root', 'PATCH', `repos/${forge.repository}`, { private: true });
  const head = gated.change('fine', 100);
  const number = await forge.openPull({ head });
  await gated.serve({ watch: { repository: forge.cloneUrl.replace('//', `//${forge.token}@`) } });
  const comment = await gated.comment(number, /: nothing is slower/);
  await forge.api('maintainer', 'POST', `pulls/${number}/merge`, { Do: 'merge' });
  await gated.polled();
  assert.deepEqual((await gated.listed()).pull_requests, []);
  assert.deepEqual(await gated.comments(number), [comment]);
  assert.equal((await gated.status(head)).state, 'success');
  assert.ok(!(await gated.daemon.stop()).stderr.includes(forge.token));
});
