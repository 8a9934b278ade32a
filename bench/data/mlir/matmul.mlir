// A matrix product with its sizes asserted at the entry, and the script that tiles it.
func.func @kernel(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %c: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a0 = memref.dim %a, %c0 : memref<?x?xf32>
  %a1 = memref.dim %a, %c1 : memref<?x?xf32>
  %b0 = memref.dim %b, %c0 : memref<?x?xf32>
  %b1 = memref.dim %b, %c1 : memref<?x?xf32>
  %rows = memref.dim %c, %c0 : memref<?x?xf32>
  %columns = memref.dim %c, %c1 : memref<?x?xf32>
  %same_rows = arith.cmpi eq, %a0, %rows : index
  cf.assert %same_rows, "rows"
  %same_columns = arith.cmpi eq, %b1, %columns : index
  cf.assert %same_columns, "columns"
  %same_depth = arith.cmpi eq, %a1, %b0 : index
  cf.assert %same_depth, "depth"
  %limit = arith.constant 1000000000 : index
  %side = arith.maxsi %rows, %columns : index
  %longest = arith.maxsi %side, %a1 : index
  %fits = arith.cmpi sle, %longest, %limit : index
  cf.assert %fits, "too large"
  linalg.matmul ins(%a, %b : memref<?x?xf32>, memref<?x?xf32>) outs(%c : memref<?x?xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root
      : (!transform.any_op) -> !transform.any_op
    %tile, %loops:3 = transform.structured.tile_using_for %op tile_sizes [8, 16, 4]
      : (!transform.any_op)
      -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
    transform.yield
  }
}
