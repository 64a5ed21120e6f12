// The other half of relocatable.cu.
__device__ float twice(float value)
{
    return 2 * value;
}
