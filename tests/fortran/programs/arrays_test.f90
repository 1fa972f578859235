!> Every way in which a compiler may describe an array. This file is optimised, since what a
!> compiler assumes about a call is part of that.
module arrays_test
  use, intrinsic :: iso_c_binding, only: c_bool, c_loc
  use checks
  use ricci
  use talsh
  use tensor_algebra, only: R8
  implicit none
  private
  public :: test_arrays

  type :: atom
    real(8) :: position(3), charge
    integer :: number
  end type

contains

  subroutine test_arrays()
    call test_sections()
    call test_components()
    call test_expressions()
    call test_dummies()
    call test_types()
    call test_ranks()
    call test_without_elements()
    call test_no_copy()
    call test_external_memory()
  end subroutine

  subroutine test_sections()
    real(8) :: a(-2:7, 0:8), b(9, 2, 6), c(8, 9), wanted(8, 9), m(5, 5), square(5, 5)

    call noise(a); call noise(b); call noise(c); call noise(m)
    wanted = c
    wanted(7:1:-2, 2:6:2) = matmul(a(7:-2:-3, 1:7:3), b(2:4, 2, 6:1:-2))
    call ricci_einsum("ij,jk->ik", a(7:-2:-3, 1:7:3), b(2:4, 2, 6:1:-2), c(7:1:-2, 2:6:2))
    call expect(near([c], [wanted]), "strided and reversed sections, and nothing beside them")
    wanted(3, 4) = dot_product(a(0, :), b(:, 1, 2))
    call ricci_einsum("i,i->", a(0, :), b(:, 1, 2), c(3, 4))
    call expect(near([c], [wanted]), "a row, and an element as the output")
    square = matmul(m, m)
    call ricci_einsum("ij,jk->ik", m, m, m)
    call expect(near([m], [square]), "an output that is an input")
  end subroutine

  subroutine test_components()
    type(atom), target :: atoms(6)
    real(8), pointer :: charges(:)
    complex(8) :: z(3, 4), old(3, 4)
    real(8) :: q(6), out(6), t(4, 3)

    call noise(q); call complex_noise(z)
    atoms = atom([1, 2, 3], 0, 7)
    call ricci_einsum("i->i", q, atoms%charge)
    call expect(near(atoms%charge, q, 0d0) .and. all(atoms%number == 7), "a component as output")
    call ricci_einsum("i,i,i->i", atoms%charge, atoms%number, atoms%position(2), out)
    call expect(near(out, 14 * q), "components as inputs")
    charges => atoms(6:1:-1)%charge
    call ricci_einsum("i->i", charges, out)
    call expect(near(out, q(6:1:-1), 0d0), "a pointer to components")
    call ricci_einsum("ij->ji", z%im, t)
    call expect(near([t], [transpose(aimag(z))], 0d0), "imaginary parts as input")
    old = z
    call ricci_einsum("ji->ij", t, z%re)
    call expect(near([z], [cmplx(aimag(old), aimag(old), 8)], 0d0), "real parts as output")
  end subroutine

  subroutine test_expressions()
    real(8) :: a(3, 4), b(3, 5), c(4, 5), v(3)
    character(:), allocatable :: pattern
    character(30) :: padded(2)

    call noise(a); call noise(b)
    pattern = "ij,jk"
    call ricci_einsum(pattern//"->ik", transpose(a), b + 1, c)
    call expect(near([c], [matmul(transpose(a), b + 1)]), "expressions")
    padded = [character(30) :: "", "i, -> i"]
    call ricci_einsum(padded(2), [1d0, 2d0, 3d0], 2d0, v)
    call expect(near(v, [2d0, 4d0, 6d0], 0d0), "constants, and a padded pattern")
    call ricci_einsum(trim(padded(2)), (a([3, 1, 2], 2)), a(1, 1), v)
    call expect(near(v, a([3, 1, 2], 2) * a(1, 1)), "a vector subscript in parentheses")
  end subroutine

  subroutine test_dummies()
    real(8) :: a(6, 4), out(4, 3)
    character(200) :: text
    integer :: stat

    call noise(a)
    call through_shape(a(::2, :), out)
    call expect(near([out], [transpose(a(::2, :))], 0d0), "assumed shape, absent options")
    call through_shape(a(::2, :), out, 2d0, stat, text)
    call expect(stat == 0 .and. near([out], [2 * transpose(a(::2, :))], 0d0), "options passed on")
    call through_rank(a(2::2, :), out)
    call expect(near([out], [transpose(a(2::2, :))], 0d0), "assumed rank and type")
    call through_size(a)
  contains
    subroutine through_shape(x, y, alpha, stat, errmsg)
      real(8), intent(in) :: x(0:, 2:)
      real(8), intent(out) :: y(:, :)
      real(8), intent(in), optional :: alpha
      integer, intent(out), optional :: stat
      character(*), intent(inout), optional :: errmsg

      call ricci_einsum("ij->ji", x, y, alpha=alpha, stat=stat, errmsg=errmsg)
    end subroutine

    subroutine through_rank(x, y)
      type(*), intent(in) :: x(..)
      real(8), intent(inout) :: y(..)

      call ricci_einsum("ij->ji", x, y)
    end subroutine

    subroutine through_size(x)
      real(8), intent(in) :: x(3, *)

      call ricci_einsum("ij->ji", x(:, 1:4), out)
      call expect(near([out], [transpose(x(:, 1:4))], 0d0), "a section of an assumed size")
    end subroutine
  end subroutine

  subroutine test_types()
    real(8) :: a(3, 4), total
    complex(8) :: z(4)
    complex(4) :: small(3)
    real(4) :: single(3)
    integer(8) :: counts(3)
    integer(2) :: short(3)
    logical :: mask(3, 4), found(3)
    logical(c_bool) :: narrow(3)
    character(200) :: text
    integer :: stat

    call noise(a); call complex_noise(z)
    call ricci_einsum("ij,j->i", real(a, 4), cmplx(z, kind=4), small)
    call expect(near(cmplx(small, kind=8), matmul(a, z), 1d-6), "single real times complex")
    call ricci_einsum("ij,j->i", real(a, 4), [1_1, 2_1, 3_1, 4_1], single)
    call expect(near(real(single, 8), matmul(a, [1, 2, 3, 4]), 1d-6), "real times integer")
    call ricci_einsum("i,i->i", [2_8**40, 3_8, -5_8], [3, 4, 5], counts)
    call expect(all(counts == [3 * 2_8**40, 12_8, -25_8]), "long integers")
    call ricci_einsum("i->i", [7_2, -8_2, 9_2], short, alpha=2)
    call expect(all(short == [14, -16, 18]), "short integers")

    mask = a > 0
    mask(2, :) = .false.
    mask(3, :2) = .true.
    call ricci_einsum("ij,ij->", a, mask, total)
    call expect(near([total], [sum(a, mask)]), "a mask")
    call ricci_reduce("i j -> i", mask, counts, "sum")
    call expect(all(counts == count(mask, 2)), "a count")
    found = .true.
    call ricci_einsum("ij->i", mask, found)
    call expect(all(transfer(found, [0]) == transfer(any(mask, 2), [0])), "a logical output")
    call ricci_reduce("i j -> i", mask, narrow, "any")
    call expect(logical(all(narrow .eqv. any(mask, 2))), "logical(c_bool)")

    call ricci_einsum("ij->i", a, found, stat=stat)
    call expect(stat == RICCI_ERROR_DTYPE, "numbers into a logical")
    call ricci_einsum("i->i", real(single, 16), single, stat=stat, errmsg=text)
    call expect(stat == RICCI_ERROR_DTYPE .and. text(:7) == "array 1", "quadruple precision")
    call ricci_einsum("i->i", ["abcd", "efgh", "ijkl"], single, stat=stat)
    call expect(stat == RICCI_ERROR_DTYPE, "characters")
  end subroutine

  subroutine test_ranks()
    real(8) :: a(2, 1, 1, 3, 1, 1, 1, 1, 2, 1, 1, 1, 1, 1, 4), out(4, 3), plain(2, 3, 2, 4)

    call noise(a)
    plain = reshape(a, shape(plain))
    call ricci_einsum("abcdefghijklmno->od", a, out)
    call expect(near([out], [transpose(sum(sum(plain, 3), 1))]), "rank 15")
  end subroutine

  subroutine test_without_elements()
    real(8) :: a(3, 6), c(3, 3)
    real(8), allocatable :: none(:, :)
    character(200) :: text
    integer :: stat
    integer, volatile :: last

    call noise(a)
    last = 1
    c = 1
    call ricci_einsum("ik,jk->ij", a(:, 6:last), a(:, 2:last), c)
    call expect(all(abs(c) <= 0), "empty sections, whose extents may be negative")
    c = 1
    call ricci_einsum("ik,jk->ij", a(:, 3:last), a(:, 3:last), c, stat=stat, errmsg=text)
    ! A compiler may give this section the extent 0, or -1 as it does an assumed size.
    if (stat == RICCI_OK) then
      call expect(all(abs(c) <= 0), "the extent 0")
    else
      call expect(stat == RICCI_ERROR_ARGUMENT .and. index(text, "no last extent") > 0, "extent -1")
    end if
    call through_size(a)
    allocate (none(3, 0))
    c = 1
    call ricci_einsum("ik,jk->ij", none, none, c)
    call expect(all(abs(c) <= 0), "an array of size 0")
    deallocate (none)
    allocate (none(3, 3))
    deallocate (none)
    call ricci_einsum("ik,jk->ij", a, a, none, stat=stat, errmsg=text)
    call expect(stat == RICCI_ERROR_ARGUMENT .and. index(text, "not allocated") > 0, &
      "an output that is no longer allocated")
  contains
    subroutine through_size(x)
      real(8), intent(in) :: x(3, *)

      call ricci_einsum("ik,jk->ij", x, x, c, stat=stat, errmsg=text)
      call expect(stat == RICCI_ERROR_ARGUMENT .and. index(text, "assumed-size") > 0, "x(3, *)")
    end subroutine
  end subroutine

  !> A copy of a section would raise the most memory that the process has had by 16 MiB.
  subroutine test_no_copy()
    integer, parameter :: n = 2**21
    complex(8), allocatable :: z(:, :)
    real(8) :: total
    integer :: before

    allocate (z(2, n))
    z = (1, 2)
    call ricci_einsum("i->", z(1, :1000)%re, total)
    before = peak_kibibytes()
    call ricci_einsum("i->i", z(1, :1), z(2, :1))
    call ricci_einsum("i,i->", z(1, :)%im, z(2, n:1:-1)%re, total)
    call ricci_einsum(",->", total, 1, z(1, 1)%re)
    call expect(near([z(1, 1)%re], [2d0 * n], 0d0), "the sum over long sections")
    call expect(peak_kibibytes() - before < 12 * 1024, "sections are not copied")
  end subroutine

  integer function peak_kibibytes()
    character(200) :: line
    integer :: unit

    open (newunit=unit, file="/proc/self/status", action="read")
    line = ""
    do while (line(:6) /= "VmHWM:")
      read (unit, "(a)") line
    end do
    close (unit)
    read (line(8:), *) peak_kibibytes
  end function

  subroutine test_external_memory()
    real(8), target :: x(2)
    type(talsh_tens_t) :: t
    integer :: status(5)

    status(1) = talsh_init()
    status(2) = talsh_tensor_construct(t, R8, [2], ext_mem=c_loc(x))
    x = [1, 2]
    status(3) = talsh_tensor_scale(t, (3d0, 0d0))
    call expect(nint(x(2)) == 6, "the compiler knows that TAL-SH keeps ext_mem")
    status(4) = talsh_tensor_destruct(t)
    status(5) = talsh_shutdown()
    call expect(all(status == TALSH_SUCCESS), "a session over ext_mem")
  end subroutine
end module
