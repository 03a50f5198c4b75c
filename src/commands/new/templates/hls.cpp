// Adds `boost` to each pixel, up to white. `tilewright generate` writes this signature for any design.

#include <stdint.h>

void NAME_kernel(const uint8_t src[32][64], uint8_t dst[32][64], uint8_t boost) {
#pragma HLS INTERFACE mode=ap_ctrl_hs port=return
#pragma HLS INTERFACE mode=ap_memory port=src
#pragma HLS INTERFACE mode=ap_memory port=dst

    for (uint32_t y = 0; y < 32; y++) {
        for (uint32_t x = 0; x < 64; x++) {
#pragma HLS PIPELINE II=1
            const uint32_t sum = src[y][x] + boost;
            dst[y][x] = sum > 255 ? 255 : sum;
        }
    }
}
