// A campaign's log, as the API gives it.

/**
 * @typedef {object} Attempt
 * @property {number} number
 * @property {string} time
 * @property {string} message
 * @property {string[] | null} tags
 * @property {string} outcome
 * @property {string} standing its outcome, or what became of it afterwards
 * @property {boolean} can_review
 * @property {boolean} can_approve
 * @property {number | null} job
 * @property {string} [reason]
 * @property {boolean} kept
 * @property {boolean} superseded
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
 * @property {number} id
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
 * @property {number | null} speedup_low
 * @property {number | null} speedup_high
 * @property {boolean} speedup_is_direct measured against the baseline, not multiplied from steps
 * @property {number | null} baseline_value
 * @property {number | null} best_value
 * @property {{warning?: string}} settings
 * @property {Attempt} best
 * @property {Attempt[]} attempts
 * @property {CampaignEvent[]} events
 */

export {};
