// The dashboard's one heartbeat: it tells of new data, and of a daemon that has gone.
import { apiUrl, request } from './api.js';

const BUSY_INTERVAL_MS = 1500;
const IDLE_INTERVAL_MS = 5000;

/**
 * Polls while the tab is visible, and faster while there are jobs.
 * @param {(overview: import('./types.js').Overview) => void} onOverview
 * @param {(error: Error) => void} onFailure
 */
export async function watchOverview(onOverview, onFailure) {
  for (;;) {
    const overview = await request(apiUrl('overview')).catch(onFailure);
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
