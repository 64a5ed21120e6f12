// The API's documents, as far as the dashboard reads them. schema/openapi.json is the full account.

/** @typedef {Record<string, number | string | boolean>} Params */
/** @typedef {'ok' | 'wrong' | 'crashed' | 'timeout' | 'build-failed' | 'disturbed' | 'skipped'} Status */

/**
 * @typedef {object} Device
 * @property {string} id
 * @property {'cpu' | 'gpu'} kind
 * @property {number | null} index
 * @property {string} name
 * @property {string | null} architecture
 * @property {number | null} memory
 * @property {boolean} [set_aside]
 * @property {string} [executor]
 * @property {string} [problem] why its executor cannot be reached; only its CPU has it
 */

/**
 * @typedef {object} Benchmark
 * @property {string} project
 * @property {string} benchmark
 * @property {number} series
 * @property {number} id
 * @property {boolean} slower it has an open regression
 * @property {boolean} broken it has one that is a failure
 * @property {number} slower_series
 * @property {import('./recent.js').RecentChange | null} change
 * @property {number | null} shown
 * @property {Omit<Identity, 'project' | 'benchmark' | 'method'> | null} shown_case
 * @property {number} wrong
 * @property {number} crashed
 * @property {number} missing
 * @property {number[]} recent
 * @property {string[]} devices
 * @property {string | null} last_time
 */

/**
 * @typedef {object} Overview
 * @property {string} version
 * @property {boolean} synthetic
 * @property {{queued: number, running: number, waiting: Record<string, number>}} jobs
 * @property {{benchmarks: number, series: number, failing: number, projects: string[], last_time: string | null}} totals
 * @property {{open: number, alerts: number, dismissed: number}} alerts
 * @property {import('./regression.js').Regression[]} regressions
 * @property {import('./regression.js').Regression[]} improvements
 * @property {{pending: number, failed: number, messages: Message[]}} undelivered
 * @property {Watch[]} watches
 * @property {Device[]} devices
 * @property {string | null} gpu_problem
 */

/**
 * @typedef {object} Delivery
 * @property {string} channel
 * @property {'pending' | 'sent' | 'failed'} state
 * @property {boolean} dismissed
 * @property {number} attempts
 * @property {string | null} next_attempt
 * @property {string | null} problem
 */

/** @typedef {{id: number, kind: string, title: string, time: string, deliveries: Delivery[]}} Message */

/** @typedef {{device: string, wanted: boolean, commit: string | null, job: number, state: Job['state'], time: string, error: string | null}} WatchState */

/**
 * @typedef {object} Watch
 * @property {string} name
 * @property {string} project
 * @property {string} repository
 * @property {string} branch
 * @property {string | null} every
 * @property {boolean} each_commit
 * @property {string | null} [commit_url]
 * @property {object | null} [pull_requests]
 * @property {string[]} wanted_devices
 * @property {WatchState[]} states
 */

/**
 * @typedef {object} Job
 * @property {string} kind
 * @property {string | null} progress
 * @property {number} id
 * @property {string} title
 * @property {'queued' | 'running' | 'done' | 'failed' | 'cancelled'} state
 * @property {string | null} device
 * @property {string} created
 * @property {string | null} started
 * @property {string | null} finished
 * @property {string | null} error
 */

/**
 * @typedef {object} Point
 * @property {string | null} excluded
 * @property {number | null} [scale] in a joined history, an index into its scales
 * @property {number | null} [scaled] and its value there, unless it stands as measured
 * @property {number | null} bytes
 * @property {number} result
 * @property {number} run
 * @property {string} time
 * @property {string | null} commit
 * @property {string | null} branch
 * @property {'track' | 'trial'} purpose
 * @property {Status} status
 * @property {number | null} value
 * @property {number | null} low
 * @property {number | null} high
 * @property {string | null} reason
 */

/**
 * @typedef {object} Identity
 * @property {string} project
 * @property {string} benchmark
 * @property {string} variant
 * @property {Params} params
 * @property {string} device
 * @property {string} metric
 * @property {string} method
 * @property {string} unit
 */

/** @typedef {{bytes: number | null, flops: number | null, arithmetic?: string}} Work */
/**
 * @typedef {Identity & {id: number, higher_is_better: boolean, muted_until: string | null, latest: Point & Work,
 *   device_kind: 'cpu' | 'gpu' | null, main_line?: string | null, change?: import('./recent.js').RecentChange | null}} Series
 */

/**
 * @typedef {object} Kernel
 * @property {string} [demangled]
 * @property {string} name
 * @property {number} [count]
 * @property {number} [total]
 * @property {number} [median]
 * @property {number[]} [grid]
 * @property {number[]} [block]
 * @property {number} [registers]
 * @property {number} [shared_memory]
 * @property {number} [spill_bytes]
 */

/**
 * @typedef {object} Range
 * @property {string | null} [domain]
 * @property {string} name
 * @property {number} [count]
 * @property {number} [total]
 * @property {number} [median]
 * @property {number | null} [gpu_time]
 */

/**
 * @typedef {object} Measurement
 * @property {import('../components/trace.js').Trace} [trace]
 * @property {import('../components/trace.js').Finding[]} [findings]
 * @property {Record<string, number | null>} [counters]
 * @property {{sm_mhz?: number | null, power_capped?: boolean}} [clocks]
 * @property {string | null} excluded
 * @property {number} id
 * @property {number} run
 * @property {number} series
 * @property {Status} status
 * @property {string | null} reason
 * @property {number | null} value
 * @property {number | null} low
 * @property {number | null} high
 * @property {string} [statistic] what `value` is, where there are no samples
 * @property {string[]} [notes]
 * @property {string | null} [check]
 * @property {number[] | null} samples
 * @property {Record<string, number | null> | null} [phases]
 * @property {Kernel[] | null} [kernels]
 * @property {Range[] | null} [ranges]
 */

/** @typedef {Identity & Work & Measurement} Result */

/**
 * @typedef {object} Run
 * @property {number} id
 * @property {string | null} commit
 * @property {string | null} branch
 * @property {string} time
 * @property {string | null} commit_time
 * @property {'track' | 'trial'} purpose
 * @property {Record<string, unknown> | null} environment
 * @property {number | null} job
 */

export {};
