// Compares the kernel that lower.cpp wrote with sums that are taken element by element.

#include <stdio.h>
#include <string.h>

void kernel(const long* x, long* sums, long b, long t, long h, long d, long row_stride,
            long column_stride);

enum { kRoom = 1024 };

static int agrees(long b, long t, long h, long d, long row_stride, long column_stride) {
  long x[kRoom];
  long sums[kRoom] = {0};
  long expected[kRoom] = {0};
  for (long i = 0; i < kRoom; ++i) x[i] = i * i % 1009;
  for (long row = 0; row < b * t; ++row) {
    for (long column = 0; column < h * d; ++column) {
      const long place = (row / t * h + column / d) * t + row % t;
      expected[place] += x[row * row_stride + column * column_stride];
    }
  }
  kernel(x, sums, b, t, h, d, row_stride, column_stride);
  return memcmp(sums, expected, sizeof sums) == 0;
}

int main(void) {
  // Contiguous, with padded rows, transposed, and empty.
  const int all_agree = agrees(2, 3, 4, 5, 20, 1) && agrees(3, 5, 2, 7, 16, 1) &&
                        agrees(2, 7, 3, 4, 1, 14) && agrees(2, 3, 4, 0, 0, 1);
  puts(all_agree ? "the kernel is right" : "the kernel is wrong");
  return !all_agree;
}
