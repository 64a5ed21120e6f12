// Shorthands for the tests of messages and their deliveries.
import { eventually } from './harness.js';

/** Makes a benchmark go wrong, and answers the message about it. */
export async function causeAlert(daemon, benchmark = 'sum', project = undefined) {
  const newest = async () => (await daemon.get('messages?limit=1')).items[0];
  const before = (await newest())?.id;
  const time = 2 * (before ?? 0) + 1;
  await daemon.post('runs', { project, time, results: [{ benchmark, unit: 'ms', value: 1 }] });
  const results = [{ benchmark, unit: 'ms', status: 'wrong', reason: benchmark }];
  await daemon.post('runs', { project, time: time + 1, results });
  return eventually(async () => {
    const message = await newest();
    return message?.id !== before && message;
  }, 'the message');
}

/** Waits until every delivery of the message passes `check`, and answers them. */
export function deliveriesOf(daemon, { id }, check) {
  return eventually(async () => {
    const { deliveries } = await daemon.get(`messages/${id}`);
    return deliveries.every(check) && deliveries;
  }, `the deliveries of message ${id}`);
}

export const isTried = ({ attempts }) => attempts > 0;
export const isSettled = ({ state }) => state !== 'pending';
export const isSent = ({ state }) => state === 'sent';

/** A daemon with these lines as its channels. Its `reload` takes others. */
export async function serveChannels(sandbox, channels) {
  const write = (lines) => sandbox.write('config.yaml', `channels:\n${lines}`);
  const daemon = await sandbox.serve(['--config', write(channels)]);
  daemon.reload = (lines) => {
    write(lines);
    daemon.child.kill('SIGHUP');
  };
  return daemon;
}
