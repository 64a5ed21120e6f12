// Shorthands for the tests of the REST API.
import assert from 'node:assert/strict';
import { Sandbox } from './harness.js';

/** A daemon with an empty database, which ends with the test. */
export function serve(t) {
  return new Sandbox(t).serve();
}

/** A valid result, with `fields` changed. */
export function result(fields = {}) {
  return { benchmark: 'sum', unit: 'ns', ...(fields.samples ? {} : { value: 1 }), ...fields };
}

/** Stores a run of one result, and answers that result as the API reads it back. */
export async function storeResult(daemon, fields, run = {}) {
  const { id } = await daemon.post('runs', { ...run, results: [result(fields)] });
  const { results } = await daemon.get(`runs/${id}`);
  return daemon.get(`results/${results[0].id}`);
}

export function assertProblem({ status, headers, body }, expectedStatus, cause = /./) {
  assert.equal(status, expectedStatus, JSON.stringify(body));
  assert.match(headers.get('content-type'), /^application\/problem\+json/);
  assert.equal(body.status, expectedStatus);
  assert.match(body.title, /./);
  assert.match(body.detail, cause);
}
