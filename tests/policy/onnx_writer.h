/* ONNX files for tests, from a short text with one statement to a line or between semicolons:
 *
 *     opset 11                        the default is 17
 *     input x 0,3                     its axes; 0 is an axis of unknown size
 *     input x 0,3 f64                 with a type other than f32
 *     f32 w 3,2 1 2 3 4 5 6           a stored tensor: f16, bf16, f32, f64, u8, i8, i32, i64 or
 *                                     text; "-" stands for no axes
 *     listed-f32 b 2 1 2              the same, in the typed list instead of raw bytes
 *     external w 3,2 FILE OFFSET LENGTH
 *     y,z = Gemm x w _ alpha=2        a node; "_" leaves an operand out, "ml." is ai.onnx.ml, an
 *                                     attribute may be a list, and @w is a stored tensor
 *     sparse 3,2                      the last two tensors are a sparse one's values and indices
 *     output y z                      the default is the last node's first output */
#ifndef SMALTO_TESTS_POLICY_ONNX_WRITER_H
#define SMALTO_TESTS_POLICY_ONNX_WRITER_H

/* Writes the scratch file `name` and returns its path. */
const char *test_write_onnx(const char *name, const char *text);

#endif
