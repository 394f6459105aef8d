// The compression function of BLAKE2b, and the exact sum of digests, for one thread.

#pragma once

typedef unsigned long long u64;

static __device__ __forceinline__ u64 rotate(u64 x, int bits) {
    return x >> bits | x << (64 - bits);
}

static __device__ __forceinline__ void mix(u64 &a, u64 &b, u64 &c, u64 &d, u64 x, u64 y) {
    a += b + x; d = rotate(d ^ a, 32);
    c += d;     b = rotate(b ^ c, 24);
    a += b + y; d = rotate(d ^ a, 16);
    c += d;     b = rotate(b ^ c, 63);
}

// The message schedule is a template argument, so that every index is a constant
// and the block stays in registers.
template <int... order>
static __device__ __forceinline__ void mixRound(u64 (&v)[16], const u64 (&m)[16]) {
    const u64 w[16] = {m[order]...};
    mix(v[0], v[4], v[8], v[12], w[0], w[1]);
    mix(v[1], v[5], v[9], v[13], w[2], w[3]);
    mix(v[2], v[6], v[10], v[14], w[4], w[5]);
    mix(v[3], v[7], v[11], v[15], w[6], w[7]);
    mix(v[0], v[5], v[10], v[15], w[8], w[9]);
    mix(v[1], v[6], v[11], v[12], w[10], w[11]);
    mix(v[2], v[7], v[8], v[13], w[12], w[13]);
    mix(v[3], v[4], v[9], v[14], w[14], w[15]);
}

static __device__ __forceinline__ void compress(u64 (&h)[8], const u64 (&m)[16], u64 counter, bool last) {
    u64 v[16] = {
        h[0], h[1], h[2], h[3], h[4], h[5], h[6], h[7],
        0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
        0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179,
    };
    v[12] ^= counter;
    v[14] ^= last ? ~0ull : 0;
    mixRound<0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15>(v, m);
    mixRound<14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3>(v, m);
    mixRound<11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4>(v, m);
    mixRound<7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8>(v, m);
    mixRound<9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13>(v, m);
    mixRound<2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9>(v, m);
    mixRound<12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11>(v, m);
    mixRound<13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10>(v, m);
    mixRound<6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5>(v, m);
    mixRound<10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0>(v, m);
    mixRound<0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15>(v, m);
    mixRound<14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3>(v, m);
#pragma unroll
    for (int i = 0; i < 8; i++) h[i] ^= v[i] ^ v[i + 8];
}

// addDigest adds the digest in h to a 256-bit integer whose words lie stride apart.
// Whichever thread makes a word wrap carries into the next, so the total is exact
// in any order.
static __device__ __forceinline__ void addDigest(u64 *sum, int stride, const u64 (&h)[8]) {
    u64 carry = 0;
#pragma unroll
    for (int i = 0; i < 4; i++) {
        const u64 addend = h[i] + carry;
        const u64 before = atomicAdd(sum + i * stride, addend);
        carry = (addend < carry) | (before + addend < addend);
    }
}
