// A convolution with its sizes asserted at the entry, and the script that tiles it.
func.func @kernel(%image: memref<?x?xf32>, %filter: memref<?x?xf32>, %out: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %height = memref.dim %image, %c0 : memref<?x?xf32>
  %width = memref.dim %image, %c1 : memref<?x?xf32>
  %tall = memref.dim %filter, %c0 : memref<?x?xf32>
  %wide = memref.dim %filter, %c1 : memref<?x?xf32>
  %rows = memref.dim %out, %c0 : memref<?x?xf32>
  %columns = memref.dim %out, %c1 : memref<?x?xf32>
  %least = arith.minsi %tall, %wide : index
  %has_taps = arith.cmpi sge, %least, %c1 : index
  cf.assert %has_taps, "empty filter"
  %limit = arith.constant 1000000000 : index
  %longest = arith.maxsi %height, %width : index
  %fits = arith.cmpi sle, %longest, %limit : index
  cf.assert %fits, "too large"
  %down = affine.apply affine_map<()[n, k] -> (n - k + 1)>()[%height, %tall]
  %same_rows = arith.cmpi eq, %rows, %down : index
  cf.assert %same_rows, "rows"
  %across = affine.apply affine_map<()[n, k] -> (n - k + 1)>()[%width, %wide]
  %same_columns = arith.cmpi eq, %columns, %across : index
  cf.assert %same_columns, "columns"
  linalg.conv_2d ins(%image, %filter : memref<?x?xf32>, memref<?x?xf32>) outs(%out : memref<?x?xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.conv_2d"]} in %root
      : (!transform.any_op) -> !transform.any_op
    %tile, %loops:2 = transform.structured.tile_using_for %op tile_sizes [8, 16]
      : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    transform.yield
  }
}
