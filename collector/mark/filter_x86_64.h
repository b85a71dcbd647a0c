/* The filter in AVX2 and AVX-512. A step's aligned candidates are packed into the result with no
 * branch. A step with any sign of another kind takes the portable way. */
#pragma once

#include "collector/mark/filter.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define TARGET_AVX512 __attribute__((target("avx512f,avx512bw,avx512vbmi,bmi,bmi2,popcnt")))

#define FILTER_UNTAGGED (((int64_t)1 << FILTER_ADDRESS_BITS) - 1)

/* The CPU's own prefetching stops at the end of each page. */
static ALWAYS_INLINE void filter_prefetch(const uint8_t *step, size_t left_bytes)
{
    enum { AHEAD_BYTES = 2048 };
    if (left_bytes > AHEAD_BYTES / 4)
        __builtin_prefetch(step + AHEAD_BYTES);
}

/* Zero in each 16 bits that show the sign. */
TARGET_AVX2 static inline __m256i filter_test_avx2(__m256i step, struct filter_sign sign)
{
    return _mm256_xor_si256(_mm256_and_si256(step, _mm256_set1_epi64x((int64_t)sign.mask)),
                            _mm256_set1_epi64x((int64_t)sign.pattern));
}

/* Moves the words that have a bit in `lanes` to the front. */
TARGET_AVX2 static inline __m256i filter_pack_avx2(__m256i words, unsigned lanes)
{
    /* A byte for each half of a word: where it comes from. */
    static const uint64_t sources[16] = {
        0,          0x0100,         0x0302,         0x03020100,         0x0504,     0x05040100,
        0x05040302, 0x050403020100, 0x0706,         0x07060100,         0x07060302, 0x070603020100,
        0x07060504, 0x070605040100, 0x070605040302, 0x0706050403020100,
    };
    return _mm256_permutevar8x32_epi32(
        words, _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)&sources[lanes])));
}

TARGET_AVX2 static inline uintptr_t *
filter_scan_avx2(const struct filter *filter, const uint8_t *bytes, size_t count, uintptr_t *found)
{
    __m256i before = _mm256_setzero_si256();
    for (size_t done = 0;; done += 32) {
        __m256i step = _mm256_loadu_si256((const __m256i *)(bytes + done));
        __m256i shifted =
            _mm256_alignr_epi8(step, _mm256_permute2x128_si256(before, step, 0x21), 15);
        __m256i signs = _mm256_min_epu16(_mm256_min_epu16(filter_test_avx2(step, filter->even),
                                                          filter_test_avx2(shifted, filter->odd)),
                                         filter_test_avx2(step, filter->mangled));
        __m256i offsets =
            _mm256_sub_epi64(_mm256_and_si256(step, _mm256_set1_epi64x(FILTER_UNTAGGED)),
                             _mm256_set1_epi64x((int64_t)filter->base));
        __m256i beyond = _mm256_sub_epi64(offsets, _mm256_set1_epi64x((int64_t)filter->bytes));
        unsigned lanes =
            (unsigned)_mm256_movemask_pd(_mm256_castsi256_pd(_mm256_andnot_si256(offsets, beyond)));
        size_t left = count - done;
        if (left < 32)
            lanes = _bzhi_u32(lanes, ((unsigned)left + 2) / 8);
        if (UNLIKELY(_mm256_movemask_epi8(_mm256_cmpeq_epi16(signs, _mm256_setzero_si256())))) {
            found = filter_scan_part(filter, bytes, done, min_size(count, done + 32), found);
        } else {
            _mm256_storeu_si256((__m256i *)found, filter_pack_avx2(offsets, lanes));
            found += __builtin_popcount(lanes);
        }
        if (left <= 32)
            return found;
        filter_prefetch(bytes + done, left);
        before = step;
    }
}

TARGET_AVX512 static inline __m512i filter_test_avx512(__m512i step, struct filter_sign sign)
{
    enum { A_AND_B_XOR_C = 0x6a };
    return _mm512_ternarylogic_epi64(step, _mm512_set1_epi64((int64_t)sign.mask),
                                     _mm512_set1_epi64((int64_t)sign.pattern), A_AND_B_XOR_C);
}

TARGET_AVX512 static inline uintptr_t *filter_scan_avx512(const struct filter *filter,
                                                          const uint8_t *bytes, size_t count,
                                                          uintptr_t *found)
{
    /* Byte 63 of the step before, and then bytes 0 to 62 of this one. */
    const __m512i shift = _mm512_set_epi64(
        0x7e7d7c7b7a797877, 0x767574737271706f, 0x6e6d6c6b6a696867, 0x666564636261605f,
        0x5e5d5c5b5a595857, 0x565554535251504f, 0x4e4d4c4b4a494847, 0x464544434241403f);
    __m512i before = _mm512_setzero_si512();
    for (size_t done = 0;; done += 64) {
        size_t left = count - done;
        /* On some CPUs a masked load does not train the prefetcher. */
        __m512i step = left >= 64 ? _mm512_loadu_si512(bytes + done)
                                  : _mm512_maskz_loadu_epi8(_bzhi_u64(UINT64_MAX, (unsigned)left),
                                                            bytes + done);
        __m512i shifted = _mm512_permutex2var_epi8(before, shift, step);
        __m512i signs = _mm512_min_epu16(_mm512_min_epu16(filter_test_avx512(step, filter->even),
                                                          filter_test_avx512(shifted, filter->odd)),
                                         filter_test_avx512(step, filter->mangled));
        if (UNLIKELY(_mm512_testn_epi16_mask(signs, signs))) {
            found = filter_scan_part(filter, bytes, done, min_size(count, done + 64), found);
        } else {
            __m512i offsets =
                _mm512_sub_epi64(_mm512_and_si512(step, _mm512_set1_epi64(FILTER_UNTAGGED)),
                                 _mm512_set1_epi64((int64_t)filter->base));
            __mmask8 lanes =
                _mm512_cmplt_epu64_mask(offsets, _mm512_set1_epi64((int64_t)filter->bytes));
            _mm512_storeu_si512(found, _mm512_maskz_compress_epi64(lanes, offsets));
            found += __builtin_popcount(lanes);
        }
        if (left <= 64)
            return found;
        filter_prefetch(bytes + done, left);
        before = step;
    }
}

#else
#define TARGET_AVX2
#define TARGET_AVX512
#define filter_scan_avx2 filter_scan_portable
#define filter_scan_avx512 filter_scan_portable
#endif
