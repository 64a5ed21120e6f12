// An invented card with round ceilings, and variants whose shares can be worked out by hand.
import { result } from './api.js';

const MILLISECOND = 1e6;

/** A result of a ceiling's benchmark that moves or computes `rate` billions a second. */
export function ceiling(limit, work, rate, fields = {}) {
  const figures = { value: MILLISECOND, [work]: rate * MILLISECOND };
  return result({ benchmark: 'ceilings', params: { limit }, ...figures, ...fields });
}

export const tensorCeiling = (limit, rate, fields) =>
  ceiling(limit, 'flops', rate, { benchmark: 'ceilings_tensor', variant: 'mma', ...fields });

/** It has no fp8, and its tf32 was never measured. */
export const CEILINGS = [
  ceiling('read', 'bytes', 1000),
  ceiling('fma', 'flops', 64_000),
  ceiling('fp64', 'flops', 1000),
  ceiling('int', 'flops', 32_000),
  tensorCeiling('fp16', 256_000),
  tensorCeiling('bf16', 128_000),
  tensorCeiling('bf16', 256_000, { variant: 'wider' }),
  tensorCeiling('bf16', 900_000, { variant: 'broken', status: 'wrong' }),
  tensorCeiling('fp8', 900_000, { status: 'skipped' }),
];

/** A variant of `sum` that computes at `rate` GFLOP/s, with 1,000 operations for each byte. */
export function computing(variant, arithmetic, rate) {
  return result({ variant, arithmetic, bytes: 1e6, flops: 1e9, value: 1e9 / rate });
}
