// A campaign's log, as the API gives it.

/**
 * @typedef {object} Attempt
 * @property {number} number
 * @property {string} time
 * @property {string} message
 * @property {string[] | null} tags
 * @property {string} outcome
 * @property {string} [reason]
 * @property {boolean} [mixed]
 * @property {boolean} kept
 * @property {boolean} approved
 * @property {boolean} superseded
 * @property {'pass' | 'fail' | null} review
 * @property {string} [trade_off]
 * @property {number | null} prediction
 * @property {number | null} parent
 * @property {number | null} [speedup]
 * @property {number | null} [speedup_low]
 * @property {number | null} [speedup_high]
 * @property {number | null} value
 * @property {number | null} [parent_value]
 * @property {string | null} unit
 * @property {number | null} lines_added
 * @property {number | null} lines_removed
 */

/**
 * @typedef {object} CampaignEvent
 * @property {string} time
 * @property {string} kind
 * @property {number | null} attempt
 * @property {string | null} author
 * @property {string | null} verdict
 * @property {string} text
 */

/**
 * @typedef {object} Campaign
 * @property {string} name
 * @property {string} benchmark
 * @property {string} device_name
 * @property {string} created
 * @property {'open' | 'stopped'} state
 * @property {string | null} stop_reason
 * @property {number} attempts_used
 * @property {number} max_attempts
 * @property {number | null} speedup
 * @property {{warning?: string}} settings
 * @property {Attempt} best
 * @property {Attempt[]} attempts
 * @property {CampaignEvent[]} events
 */

/**
 * Its outcome, or what became of it afterwards.
 * @param {Attempt} attempt
 */
export function standingOf({ outcome, kept, approved, review, trade_off, mixed }) {
  if (review === 'fail') return 'failed-review';
  if ((outcome === 'improved' || approved) && !kept) return 'set-aside';
  if (trade_off) return approved ? 'approved' : 'trade-off';
  return mixed && !kept ? 'mixed' : outcome;
}
