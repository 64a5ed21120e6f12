// The shape of /api/v1/study.

/** @import { Params } from './types.js' */
/** @typedef {{device: string, params: Params, variant: string, result: number, time: number, date: string, commit: string | null}} Reading */
/** @typedef {Reading & {parts?: Record<string, number>}} Entrant */
/** @typedef {{size: number, speedup: number, winner: 'cpu' | 'gpu' | null, cpu: Entrant, gpu: Entrant}} Race */
/** @typedef {{fixed: number | null, per_item: number | null, per_byte: number | null}} Fit */

/**
 * @typedef {object} Crossover
 * @property {string} device
 * @property {Params} params
 * @property {'sent' | 'resident'} regime
 * @property {string} sentence
 * @property {number | null} smallest_batch
 * @property {Fit} cpu_fit
 * @property {Fit} gpu_fit
 * @property {string} wins
 * @property {number[]} failed
 * @property {Race[]} sizes
 */

/**
 * @typedef {Reading & {arithmetic: string | null, arithmetic_assumed: boolean, intensity: number,
 *   bandwidth: number, flops: number, share?: number, sentence: string}} RooflinePoint
 */

/**
 * @typedef {object} Roofline
 * @property {string} device
 * @property {string | null} missing
 * @property {{bandwidth: number, flops: number | null, transfer: number | null, launch: number | null}} ceilings
 * @property {Record<string, number | null>} compute the ceiling of each kind of arithmetic
 * @property {(RooflinePoint & {share: number, bound: string})[]} variants
 * @property {RooflinePoint[]} unjudged whose kind has no ceiling
 */

/**
 * @typedef {object} Portability
 * @property {(Reading & {decided: boolean, runner_up: string | null, lead: number | null})[]} cells
 * @property {{variant: string, efficiency: Record<string, number | null>, harmonic_mean: number | null}[]} variants
 * @property {{params: Params, commit?: string, from?: string, variant: string, helps: string, hurts: string, helped_ratio: number, hurt_ratio: number}[]} trade_offs
 * @property {(Reading & {series: number, from: string})[]} winner_changes
 * @property {object[]} dispatch
 */

/**
 * @typedef {object} Study
 * @property {string} metric
 * @property {string | null} branch
 * @property {string[]} branches
 * @property {Omit<Reading, 'time' | 'commit'>[]} outdated
 * @property {string | null} axis
 * @property {Crossover[]} crossover
 * @property {{time: string, regime: string, size: number | null, note: string | null, beforehand: boolean}[]} predictions
 * @property {import('../pages/benchmark/latency.js').Latency[]} latency
 * @property {Roofline[]} roofline
 * @property {Portability} portability
 * @property {(Reading & {gpus: number, speedup: number | null, efficiency: number | null, use: boolean})[]} scaling
 * @property {(Reading & {conversion: number, against: string, uses: number | null})[]} conversions
 * @property {(Reading & {twin: string, ratio: number, decided: boolean})[]} twins
 */

export {};
