// Runs the kernel that compiler.cpp wrote for `pool relu pool`, and compares it with plain loops.

#include <stdio.h>
#include <string.h>

int kernel(const float* x, float* y, long n);

enum { kMostRows = 24, kColumns = 8 };

static int is_right(long n) {
  float x[kMostRows * kColumns];
  float y[kMostRows * kColumns] = {0};
  float expected[kMostRows * kColumns] = {0};
  for (long i = 0; i < kMostRows * kColumns; ++i) x[i] = (float)(i * i % 23 - 11);
  if (!kernel(x, y, n)) return n == 0 || n % 4 != 0;

  for (long row = 0; row < n; row += 2) {
    for (long column = 0; column < kColumns; ++column) {
      const float pooled = x[row * kColumns + column] + x[(row + 1) * kColumns + column];
      expected[row / 4 * kColumns + column] += pooled > 0 ? pooled : 0;
    }
  }
  return n % 4 == 0 && memcmp(y, expected, sizeof y) == 0;
}

int main(void) {
  for (long n = 0; n <= kMostRows; ++n) {
    if (is_right(n)) continue;
    printf("the kernel is wrong for %ld rows\n", n);
    return 1;
  }
  puts("the kernel is right");
  return 0;
}
