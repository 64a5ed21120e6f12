// The dashboard's one heartbeat: it tells of new data, and of a daemon that has gone.
import { askForToken } from './actions.js';
import { ApiError, apiUrl, request } from './api.js';

const BUSY_INTERVAL_MS = 1500;
const IDLE_INTERVAL_MS = 5000;

/**
 * Polls while the tab is visible, and faster while there are jobs.
 * @param {(overview: import('./types.js').Overview) => void} onOverview
 * @param {(error: Error) => void} onLost
 */
export async function watchOverview(onOverview, onLost) {
  for (;;) {
    const overview = await readOverview().catch(onLost);
    if (overview) onOverview(overview);
    const busy = overview && overview.jobs.queued + overview.jobs.running > 0;
    await new Promise((resolve) => setTimeout(resolve, busy ? BUSY_INTERVAL_MS : IDLE_INTERVAL_MS));
    if (document.hidden) await visibilityChange();
  }
}

function visibilityChange() {
  return new Promise((resolve) => {
    document.addEventListener('visibilitychange', resolve, { once: true });
  });
}

async function readOverview() {
  for (;;) {
    try {
      return await request(apiUrl('overview'));
    } catch (error) {
      const isPrivate = error instanceof ApiError && error.status === 401;
      if (!isPrivate || !(await askForToken('These results are private. Paste a token.')))
        throw error;
    }
  }
}
