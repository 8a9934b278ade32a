func.func private @use(tensor<?xf32>)

// expected-remark @below {{no assertion fails if: arg0_size0 % 32 == 0}}
func.func @tiles(%t: tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  %n = tensor.dim %t, %c0 : tensor<?xf32>
  %rest = arith.remui %n, %c32 : index
  %aligned = arith.cmpi eq, %rest, %c0 : index
  cf.assert %aligned, "the length must be a multiple of 32"
  scf.for %i = %c0 to %n step %c8 {
    %end = arith.addi %i, %c8 : index
    %inside = arith.cmpi sle, %end, %n : index
    cf.assert %inside, "out of bounds"
    %size = affine.min affine_map<(i)[n] -> (8, n - i)>(%i)[%n]
    %tile = tensor.extract_slice %t[%i] [%size] [1] : tensor<?xf32> to tensor<?xf32>
    func.call @use(%tile) : (tensor<?xf32>) -> ()
  }
  return
}
