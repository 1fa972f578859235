!> Ricci's verbs on Fortran's own arrays: out = alpha * result + beta * out. See docs/fortran.md.
!>
!> The verbs are bound straight to C++. A Fortran procedure in between would make gfortran copy
!> sections such as atoms%charge, and crash on z%im. The optional strings are of assumed type,
!> since gfortran 12 crashes on a caller that passes its own optional string on to a character(*).
module ricci
  use, intrinsic :: iso_c_binding, only: c_char, c_int, c_int32_t, c_int64_t
  implicit none
  private

  public :: ricci_einsum, ricci_contract, ricci_rearrange, ricci_reduce, ricci_repeat
  public :: ricci_einops, ricci_map, ricci_pack, ricci_unpack, ricci_parse_shape, ricci_axis
  public :: ricci_set_num_threads, ricci_num_threads, ricci_gpu_count

  !> The values of stat, as in the C interface.
  integer, parameter, public :: RICCI_OK = 0, RICCI_ERROR_ARGUMENT = 1, RICCI_ERROR_REFUSED = 2
  integer, parameter, public :: RICCI_ERROR_DTYPE = 3, RICCI_ERROR_MEMORY = 4
  integer, parameter, public :: RICCI_ERROR_INTERNAL = 8

  !> The extent of an axis that the shapes do not settle: sizes=[ricci_axis("p", 2)].
  type, bind(c), public :: ricci_size
    character(kind=c_char) :: name(64)
    integer(c_int64_t) :: extent
  end type

  interface ricci_axis
    module procedure axis_of_int32, axis_of_int64
  end interface

  interface
    !> One character for each label: "ij,jk->ik". The last array is the output.
    subroutine ricci_einsum(pattern, a, b, c, d, e, f, g, h, i, j, alpha, beta, conjugate, &
        device, stat, errmsg) bind(c, name="ricci_fortran_einsum")
      import
      character(*, c_char), intent(in) :: pattern
      type(*), dimension(..), intent(in) :: a
      type(*), dimension(..) :: b
      type(*), dimension(..), optional :: c, d, e, f, g, h, i, j
      type(*), dimension(..), intent(in), optional :: alpha, beta, conjugate
      type(*), dimension(..), intent(in), optional :: device
      integer(c_int), intent(out), optional :: stat
      type(*), dimension(..), intent(inout), optional :: errmsg
    end subroutine

    !> Words and groups, with the output last; or "D(a,b)+=L+(a,k)*R(k,b)", with it first.
    subroutine ricci_contract(pattern, a, b, c, d, e, f, g, h, i, j, alpha, beta, conjugate, &
        sizes, device, stat, errmsg) bind(c, name="ricci_fortran_contract")
      import
      character(*, c_char), intent(in) :: pattern
      type(*), dimension(..) :: a, b
      type(*), dimension(..), optional :: c, d, e, f, g, h, i, j
      type(*), dimension(..), intent(in), optional :: alpha, beta, conjugate
      type(ricci_size), intent(in), optional :: sizes(:)
      type(*), dimension(..), intent(in), optional :: device
      integer(c_int), intent(out), optional :: stat
      type(*), dimension(..), intent(inout), optional :: errmsg
    end subroutine

    !> Permutes, splits and merges axes.
    subroutine ricci_rearrange(pattern, x, out, alpha, beta, conjugate, sizes, device, stat, &
        errmsg) bind(c, name="ricci_fortran_rearrange")
      import
      character(*, c_char), intent(in) :: pattern
      type(*), dimension(..), intent(in) :: x
      type(*), dimension(..), intent(inout) :: out
      type(*), dimension(..), intent(in), optional :: alpha, beta, conjugate
      type(ricci_size), intent(in), optional :: sizes(:)
      type(*), dimension(..), intent(in), optional :: device
      integer(c_int), intent(out), optional :: stat
      type(*), dimension(..), intent(inout), optional :: errmsg
    end subroutine

    !> The same, and reduces the axes that the output lacks by "sum", "mean", "max" or the like.
    subroutine ricci_reduce(pattern, x, out, reduction, alpha, beta, conjugate, sizes, device, &
        stat, errmsg) bind(c, name="ricci_fortran_reduce")
      import
      character(*, c_char), intent(in) :: pattern
      type(*), dimension(..), intent(in) :: x
      type(*), dimension(..), intent(inout) :: out
      character(*, c_char), intent(in) :: reduction
      type(*), dimension(..), intent(in), optional :: alpha, beta, conjugate
      type(ricci_size), intent(in), optional :: sizes(:)
      type(*), dimension(..), intent(in), optional :: device
      integer(c_int), intent(out), optional :: stat
      type(*), dimension(..), intent(inout), optional :: errmsg
    end subroutine

    !> The same as ricci_rearrange, and repeats along the axes that the input lacks.
    subroutine ricci_repeat(pattern, x, out, alpha, beta, conjugate, sizes, device, stat, &
        errmsg) bind(c, name="ricci_fortran_repeat")
      import
      character(*, c_char), intent(in) :: pattern
      type(*), dimension(..), intent(in) :: x
      type(*), dimension(..), intent(inout) :: out
      type(*), dimension(..), intent(in), optional :: alpha, beta, conjugate
      type(ricci_size), intent(in), optional :: sizes(:)
      type(*), dimension(..), intent(in), optional :: device
      integer(c_int), intent(out), optional :: stat
      type(*), dimension(..), intent(inout), optional :: errmsg
    end subroutine

    !> Rearranges, reduces and repeats in one call: "(max(p:2) h) mean(w) -> h copy:3".
    subroutine ricci_einops(pattern, x, out, alpha, beta, conjugate, sizes, device, stat, &
        errmsg) bind(c, name="ricci_fortran_einops")
      import
      character(*, c_char), intent(in) :: pattern
      type(*), dimension(..), intent(in) :: x
      type(*), dimension(..), intent(inout) :: out
      type(*), dimension(..), intent(in), optional :: alpha, beta, conjugate
      type(ricci_size), intent(in), optional :: sizes(:)
      type(*), dimension(..), intent(in), optional :: device
      integer(c_int), intent(out), optional :: stat
      type(*), dimension(..), intent(inout), optional :: errmsg
    end subroutine

    !> Joins scale * unary(x) of up to three inputs, element by element, into the last array.
    subroutine ricci_map(pattern, a, b, c, d, unary, scale, join, alpha, beta, conjugate, &
        sizes, device, stat, errmsg) bind(c, name="ricci_fortran_map")
      import
      character(*, c_char), intent(in) :: pattern
      type(*), dimension(..), intent(in) :: a
      type(*), dimension(..) :: b
      type(*), dimension(..), optional :: c, d
      type(*), dimension(..), intent(in), optional :: unary, join
      type(*), dimension(..), intent(in), optional :: scale
      type(*), dimension(..), intent(in), optional :: alpha, beta, conjugate
      type(ricci_size), intent(in), optional :: sizes(:)
      type(*), dimension(..), intent(in), optional :: device
      integer(c_int), intent(out), optional :: stat
      type(*), dimension(..), intent(inout), optional :: errmsg
    end subroutine

    !> Flattens the axes that * stands for in each input, and joins them in the last array.
    subroutine ricci_pack(pattern, a, b, c, d, e, f, g, h, i, j, stat, errmsg) &
        bind(c, name="ricci_fortran_pack")
      import
      character(*, c_char), intent(in) :: pattern
      type(*), dimension(..), intent(in) :: a
      type(*), dimension(..) :: b
      type(*), dimension(..), optional :: c, d, e, f, g, h, i, j
      integer(c_int), intent(out), optional :: stat
      type(*), dimension(..), intent(inout), optional :: errmsg
    end subroutine

    !> Undoes that, from the first array into the others, whose shapes say where to cut.
    subroutine ricci_unpack(pattern, a, b, c, d, e, f, g, h, i, j, stat, errmsg) &
        bind(c, name="ricci_fortran_unpack")
      import
      character(*, c_char), intent(in) :: pattern
      type(*), dimension(..), intent(in) :: a
      type(*), dimension(..), intent(inout) :: b
      type(*), dimension(..), intent(inout), optional :: c, d, e, f, g, h, i, j
      integer(c_int), intent(out), optional :: stat
      type(*), dimension(..), intent(inout), optional :: errmsg
    end subroutine

    !> The extent of the axis that has this name in a pattern such as "height _ batch".
    subroutine ricci_parse_shape(pattern, x, name, extent, stat, errmsg) &
        bind(c, name="ricci_fortran_parse_shape")
      import
      character(*, c_char), intent(in) :: pattern
      type(*), dimension(..), intent(in) :: x
      character(*, c_char), intent(in) :: name
      integer(c_int), intent(out) :: extent
      integer(c_int), intent(out), optional :: stat
      type(*), dimension(..), intent(inout), optional :: errmsg
    end subroutine

    !> For the whole process. 0 restores the default, which follows OMP_NUM_THREADS.
    subroutine ricci_set_num_threads(count, stat, errmsg) &
        bind(c, name="ricci_fortran_set_num_threads")
      import
      integer(c_int), value :: count
      integer(c_int), intent(out), optional :: stat
      type(*), dimension(..), intent(inout), optional :: errmsg
    end subroutine

    !> The most threads that a call uses.
    integer(c_int) function ricci_num_threads() bind(c, name="ricci_fortran_num_threads")
      import
    end function

    !> How many GPUs can be used.
    integer(c_int) function ricci_gpu_count() bind(c, name="ricci_fortran_gpu_count")
      import
    end function
  end interface

contains

  pure type(ricci_size) function axis_of_int64(name, extent) result(axis)
    character(*), intent(in) :: name
    integer(c_int64_t), intent(in) :: extent
    character(size(axis%name)) :: padded

    padded = name
    axis = ricci_size(transfer(padded, axis%name), extent)
  end function

  pure type(ricci_size) function axis_of_int32(name, extent) result(axis)
    character(*), intent(in) :: name
    integer(c_int32_t), intent(in) :: extent

    axis = axis_of_int64(name, int(extent, c_int64_t))
  end function
end module
