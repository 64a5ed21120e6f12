// A watch's pull requests on the mock of GitHub.
import { MockGitHub } from '../support/github.js';
import { checkPulls } from '../support/pull-checks.js';

checkPulls('github', (t) => MockGitHub.start(t));
