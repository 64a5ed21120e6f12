-- What a result's flops are: fp32, fp64, int, tf32, fp16, bf16 or fp8. NULL if it does not say.
ALTER TABLE results ADD COLUMN arithmetic TEXT;
