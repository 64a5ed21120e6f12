// Pull requests, statuses and issues on a real Gitea.
import { after } from 'node:test';

import { checkForge } from '../support/forge-checks.js';
import { Gitea } from '../support/gitea.js';

const gitea = await Gitea.start({ after });
const start = (t, directory) => gitea.repository(directory);

checkForge('gitea', start);
