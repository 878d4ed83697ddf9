// Each function is a case of mlir_test.py, and @main runs them all. Only work that is dead uses `arith.xori`.

!small = memref<16xi32>
!large = memref<256xi32>

func.func @bump(%m: !small) {
  %c0 = arith.constant 0 : index
  %v = memref.load %m[%c0] : !small
  %w = arith.addi %v, %v : i32
  memref.store %w, %m[%c0] : !small
  vector.print %w : i32
  return
}

func.func @peek(%v: i32) -> i32 {
  vector.print %v : i32
  return %v : i32
}

func.func @captured_loop(%x: i32, %p: i1) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %used = scf.for %i = %c0 to %c5 step %c1 iter_args(%a = %x) -> i32 {
    %b = arith.addi %a, %a : i32
    scf.yield %b : i32
  }
  %unused = scf.for %i = %c0 to %c5 step %c1 iter_args(%a = %used) -> i32 {
    %b = arith.xori %a, %x : i32
    scf.yield %b : i32
  }
  %r = scf.if %p -> i32 {
    scf.yield %used : i32
  } else {
    scf.yield %x : i32
  }
  return %r : i32
}

func.func @unused_iter_arg(%x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %start = arith.xori %x, %x : i32
  %r:3 = scf.for %i = %c0 to %c5 step %c1 iter_args(%dead = %start, %sum = %x, %feeds = %x) -> (i32, i32, i32) {
    %d = arith.xori %dead, %sum : i32
    %s = arith.addi %sum, %feeds : i32
    scf.yield %d, %s, %sum : i32, i32, i32
  }
  %t:2 = affine.for %i = 0 to %c5 iter_args(%dead = %r#0, %sum = %r#1) -> (i32, i32) {
    %d = arith.xori %dead, %sum : i32
    %s = arith.addi %sum, %x : i32
    affine.yield %d, %s : i32, i32
  }
  return %t#1 : i32
}

func.func @three_ways(%x: i32, %way: index) -> i32 {
  %r:2 = scf.index_switch %way -> i32, i32
  case 0 {
    %d = arith.xori %x, %x : i32
    scf.yield %d, %x : i32, i32
  }
  case 1 {
    %s = arith.addi %x, %x : i32
    scf.yield %s, %s : i32, i32
  }
  default {
    %m = arith.muli %x, %x : i32
    scf.yield %x, %m : i32, i32
  }
  return %r#1 : i32
}

func.func @other_owners(%x: i32, %way: index) -> i32 {
  %t:2 = memref.alloca_scope -> (i32, i32) {
    %d = arith.xori %x, %x : i32
    %s = arith.addi %x, %x : i32
    memref.alloca_scope.return %d, %s : i32, i32
  }
  %r:2 = affine.if affine_set<()[s] : (s == 1)>()[%way] -> (i32, i32) {
    affine.yield %t#0, %x : i32, i32
  } else {
    affine.yield %x, %t#1 : i32, i32
  }
  return %r#1 : i32
}

func.func @unread(%x: i32, %given: !small) {
  %c0 = arith.constant 0 : index
  %a = memref.alloc() : !small
  %b = memref.alloc() : !small
  memref.store %x, %given[%c0] : !small
  %v = memref.load %given[%c0] : !small
  linalg.fill ins(%v : i32) outs(%a : !small)
  affine.for %i = 0 to 16 {
    %w = affine.load %a[%i] : !small
    %d = arith.xori %w, %x : i32
    affine.store %d, %b[%i] : !small
  }
  memref.store %x, %given[%c0] : !small
  memref.dealloc %a : !small
  memref.dealloc %b : !small
  return
}

func.func @unknown_op(%x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %m = memref.alloc() : !small
  memref.store %x, %m[%c0] : !small
  %only_for_it = arith.muli %x, %x : i32
  %unused = "unknown.peek"(%only_for_it) : (i32) -> i32
  %before = memref.load %m[%c0] : !small
  affine.for %i = 0 to 3 {
    "unknown.bump"(%m) : (!small) -> ()
  }
  %after = memref.load %m[%c0] : !small
  memref.dealloc %m : !small
  %r = arith.subi %after, %before : i32
  return %r : i32
}

func.func @both_arms(%x: i32, %p: i1) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %state = memref.alloc() : !small
  linalg.fill ins(%x : i32) outs(%state : !small)
  scf.for %i = %c0 to %c5 step %c1 {
    %v = memref.load %state[%i] : !small
    %r = scf.if %p -> i32 {
      %a = memref.alloc() : !large
      linalg.fill ins(%v : i32) outs(%a : !large)
      %w = memref.load %a[%i] : !large
      memref.dealloc %a : !large
      scf.yield %w : i32
    } else {
      %b = memref.alloc() : !large
      %twice = arith.addi %v, %v : i32
      linalg.fill ins(%twice : i32) outs(%b : !large)
      %w = memref.load %b[%i] : !large
      memref.dealloc %b : !large
      scf.yield %w : i32
    }
    %old = memref.load %state[%c5] : !small
    %new = arith.addi %old, %r : i32
    memref.store %new, %state[%c5] : !small
  }
  %r = memref.load %state[%c5] : !small
  memref.dealloc %state : !small
  return %r : i32
}

// None of these may go in an arena.
func.func @escapes(%x: i32, %p: i1, %n: index) -> (!small, i32) {
  %c0 = arith.constant 0 : index
  %returned = memref.alloc() : !small
  %selected = memref.alloc() : !small
  %stored = memref.alloc() : !small
  %carried = memref.alloc() : !small
  %dynamic = memref.alloc(%n) : memref<?xi32>
  %box = memref.alloca() : memref<!small>
  memref.store %stored, %box[] : memref<!small>
  %either = arith.select %p, %selected, %returned : !small
  %last = affine.for %i = 0 to 2 iter_args(%m = %carried) -> !small {
    memref.store %x, %m[%c0] : !small
    %next = memref.load %box[] : memref<!small>
    affine.yield %next : !small
  }
  %twice = arith.addi %x, %x : i32
  memref.store %x, %selected[%c0] : !small
  memref.store %x, %returned[%c0] : !small
  memref.store %twice, %either[%c0] : !small
  memref.store %twice, %last[%c0] : !small
  %a = memref.load %selected[%c0] : !small
  memref.store %a, %dynamic[%c0] : memref<?xi32>
  %b = memref.load %dynamic[%c0] : memref<?xi32>
  %c = memref.load %stored[%c0] : !small
  %d = memref.load %carried[%c0] : !small
  %bc = arith.muli %b, %c : i32
  %r = arith.addi %bc, %d : i32
  memref.dealloc %selected : !small
  memref.dealloc %stored : !small
  memref.dealloc %carried : !small
  memref.dealloc %dynamic : memref<?xi32>
  return %returned, %r : !small, i32
}

// What these regions allocate stays theirs, and what they capture stays alive.
func.func @other_regions(%x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %limit = arith.constant 1000 : i32
  %a = memref.alloc() : !small
  %b = memref.alloc() : !small
  linalg.fill ins(%x : i32) outs(%a : !small)
  scf.parallel (%i) = (%c0) to (%c5) step (%c1) {
    %own = memref.alloc() : !small
    memref.copy %a, %own : !small to !small
    %v = memref.load %own[%i] : !small
    %w = arith.addi %v, %v : i32
    memref.store %w, %b[%i] : !small
    memref.dealloc %own : !small
  }
  %r = scf.while (%sum = %x) : (i32) -> i32 {
    %goes_on = arith.cmpi slt, %sum, %limit : i32
    scf.condition(%goes_on) %sum : i32
  } do {
  ^bb0(%sum: i32):
    %v = memref.load %b[%c1] : !small
    %w = memref.load %a[%c1] : !small
    %vw = arith.muli %v, %w : i32
    %next = arith.addi %sum, %vw : i32
    scf.yield %next : i32
  }
  memref.dealloc %a : !small
  memref.dealloc %b : !small
  return %r : i32
}

func.func @several_blocks(%x: i32, %p: i1) -> i32 {
  %c0 = arith.constant 0 : index
  %late = memref.alloc() : !small
  linalg.fill ins(%x : i32) outs(%late : !small)
  %only_later = arith.muli %x, %x : i32
  %dead = arith.xori %x, %x : i32
  %early = memref.alloc() : !small
  %first = memref.load %late[%c0] : !small
  %twice = arith.addi %first, %first : i32
  linalg.fill ins(%twice : i32) outs(%early : !small)
  %v = memref.load %early[%c0] : !small
  vector.print %v : i32
  memref.dealloc %early : !small
  cf.cond_br %p, ^first, ^second
^first:
  %w = memref.load %late[%c0] : !small
  memref.dealloc %late : !small
  return %w : i32
^second:
  memref.dealloc %late : !small
  return %only_later : i32
}

func.func @trips(%x: i32) -> i32 {
  %r = affine.for %i = 2 to 21 step 2 iter_args(%a = %x) -> i32 {
    %b = arith.addi %a, %a : i32
    %c = arith.addi %b, %x : i32
    affine.yield %c : i32
  }
  return %r : i32
}

func.func @main() {
  %x = arith.constant 3 : i32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %way = %c0 to %c3 step %c1 {
    %p = arith.cmpi eq, %way, %c1 : index
    %0 = func.call @captured_loop(%x, %p) : (i32, i1) -> i32
    %1 = func.call @unused_iter_arg(%x) : (i32) -> i32
    %2 = func.call @three_ways(%x, %way) : (i32, index) -> i32
    %3 = func.call @unknown_op(%x) : (i32) -> i32
    %4 = func.call @both_arms(%x, %p) : (i32, i1) -> i32
    %m, %5 = func.call @escapes(%x, %p, %c3) : (i32, i1, index) -> (!small, i32)
    func.call @bump(%m) : (!small) -> ()
    func.call @unread(%x, %m) : (i32, !small) -> ()
    func.call @bump(%m) : (!small) -> ()
    memref.dealloc %m : !small
    %6 = func.call @other_regions(%x) : (i32) -> i32
    %7 = func.call @several_blocks(%x, %p) : (i32, i1) -> i32
    %8 = func.call @trips(%x) : (i32) -> i32
    %9 = func.call @other_owners(%x, %way) : (i32, index) -> i32
    vector.print %0 : i32
    vector.print %1 : i32
    vector.print %2 : i32
    vector.print %3 : i32
    vector.print %4 : i32
    vector.print %5 : i32
    vector.print %6 : i32
    vector.print %7 : i32
    vector.print %8 : i32
    vector.print %9 : i32
  }
  return
}
