// A watch's pull requests on the mock of GitLab.
import { MockGitLab } from '../support/gitlab.js';
import { checkPulls } from '../support/pull-checks.js';

checkPulls('gitlab', (t) => MockGitLab.start(t));
