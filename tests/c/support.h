#pragma once

// Checks, random arrays whose axes have one-letter labels, and plain loops over those labels.

#include <complex.h>
#include <math.h>
#include <ricci/ricci.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check_that(condition, #condition, __FILE__, __LINE__)
#define OK(call) check_status(call, RICCI_OK, "", __FILE__, __LINE__)
/// The call gives this status, and a message that holds `words`.
#define FAILS(call, status, words) check_status(call, status, words, __FILE__, __LINE__)

void check_that(bool holds, const char* text, const char* file, int line);
void check_status(ricci_status given, ricci_status expected, const char* words, const char* file,
                  int line);

typedef double complex Number;

/// From 0 up to `bound`, in the same sequence in every run.
int random_below(int bound);

enum { max_axes = 8, label_count = 128 };

/// By label. The letters start with unequal extents of 2 to 7, and a test may change them.
extern int64_t extent_of[label_count];

/// It lives until the process ends.
typedef struct Array {
  char term[max_axes + 1];
  int64_t extents[max_axes];
  int64_t strides[max_axes];
  /// The block holds `span` elements, those between the strides included.
  void* block;
  int64_t span;
  ricci_view view;
} Array;

/// Row-major, with random values that every floating dtype holds exactly.
Array* dense(ricci_dtype dtype, const char* term);
/// The same with its axes in a random order, with gaps, and with strides of either sign.
Array* scattered(ricci_dtype dtype, const char* term);
/// Fills a floating array with NaN.
Array* blanked(Array* array);

/// By position in the block.
Number load(const Array* array, int64_t position);
void store(Array* array, int64_t position, Number value);
/// The values of the whole block.
Number* snapshot(const Array* array);
/// The address of the element at index zero.
void* first_of(const Array* array);

/// A value for each label.
typedef struct Point {
  int64_t at[label_count];
} Point;

/// Whether none of these labels has the extent 0.
bool has_points(const char* labels);
/// Steps to the next value of these labels, and returns false once all are 0 again.
bool advance(Point* point, const char* labels);
/// Runs the statement that follows with `p` at every value of the labels, none of which is empty.
#define FOR_ALL(p, labels) for (Point p = {{1}}; (p).at[0]; (p).at[0] = advance(&(p), labels))

int64_t position_of(const Array* array, const Point* point);
/// Conjugated if the view says so.
Number element(const Array* array, const Point* point);

/// What the block of `out` holds after `out = alpha * product + beta * c`, summed over the labels
/// that it lacks. Call it before the output is written.
Number* expected_sum(const Array* out, Number alpha, int count, Array* const* inputs, Number beta,
                     const Array* c);
/// Whether the whole block is as expected, to the rounding of `precision`. NaN matches NaN, and a
/// real array matches the real part.
bool matches_in(const Array* array, const Number* expected, ricci_dtype precision);
bool matches(const Array* array, const Number* expected);
/// The same for a tensor's elements, which it copies into `array`.
bool tensor_matches(const ricci_tensor* tensor, Array* array, const Number* expected);

/// One element at 2^44 places, so that a sum over it would take hours.
ricci_view vast_matrix(void);

/// A new tensor with the values of an array.
ricci_tensor* tensor_like(const Array* array, ricci_device device);

/// Sets the extents.
void start(void);
/// The exit status.
int finish(void);
