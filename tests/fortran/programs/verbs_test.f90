!> Each verb of the module ricci against plain loops.
module verbs_test
  use checks
  use ricci
  implicit none
  private
  public :: test_verbs

contains

  subroutine test_verbs()
    call expect(ricci_gpu_count() > 0, "there is a GPU")
    call test_on("cpu")
    call test_on("cuda")
    call test_packing()
    call test_refusals()
    call test_bad_arguments()
    call ricci_set_num_threads(3)
    call expect(ricci_num_threads() == 3, "the thread count")
    call ricci_set_num_threads(0)
  end subroutine

  subroutine test_on(device)
    character(*), intent(in) :: device

    context = device
    call test_einsum(device)
    call test_contract(device)
    call test_groups(device)
    call test_map(device)
    context = ""
  end subroutine

  subroutine test_einsum(device)
    character(*), intent(in) :: device
    real(8) :: a(3, 5), b(5, 4), c(3, 4), wanted(3, 4), v(4), w(3), m(4, 4), s
    complex(8) :: x(2, 3, 4, 5), y(5, 3, 6), z(6, 4, 2), old(6, 4, 2), product(6, 4, 2)
    integer :: i, j, k, l, n, stat

    call noise(a); call noise(b); call noise(v); call noise(m)
    wanted = 0
    do concurrent (i=1:3, k=1:4)
      do j = 1, 5
        wanted(i, k) = wanted(i, k) + a(i, j) * b(j, k)
      end do
    end do
    c = transfer(-1_8, 1d0)
    stat = -1
    call ricci_einsum("ij,jk->ik", a, b, c, device=device, stat=stat)
    call expect(stat == RICCI_OK .and. near([c], [wanted]), "a product over NaNs")
    call ricci_einsum("ij,jk", a, b, c, alpha=2, beta=-0.5, device=device)
    call expect(near([c], [1.5d0 * wanted]), "alpha and beta of other types, and no arrow")
    call ricci_einsum("ij,jk,k->i", a, b, v, w, device=device)
    call expect(near(w, matmul(wanted, v)), "three inputs")
    call ricci_einsum("ii->", m, s, device=device)
    call expect(near([s], [sum([(m(i, i), i=1, 4)])]), "a trace into a scalar")
    call ricci_einsum("a,ab,bc,cd,de,ef,fg,gh,h->", v, m, m, m, m, m, m, m, v, s, device=device)
    c(1, :) = v
    do i = 1, 7
      c(1, :) = matmul(c(1, :), m)
    end do
    call expect(near([s], [sum(c(1, :) * v)], 1d-11), "nine inputs")

    call complex_noise(x); call complex_noise(y); call complex_noise(old)
    product = 0
    do n = 1, 6; do l = 1, 5; do k = 1, 4; do j = 1, 3; do i = 1, 2
      product(n, k, i) = product(n, k, i) + x(i, j, k, l) * conjg(y(l, j, n))
    end do; end do; end do; end do; end do
    z = old
    call ricci_einsum("ijkl,ljn->nki", x, y, z, alpha=(1d0, 2d0), beta=(0.5, -1.0), &
      conjugate=[.false., .true.], device=device)
    call expect(near([z], [(1d0, 2d0) * product + (0.5d0, -1d0) * old]), "complex factors")

    z = old
    call ricci_contract("D(n,k,i)+=L(i,j,k,l)*R+(l,j,n)", z, x, y, device=device)
    call expect(near([z], [old + product]), "an assignment writes its first array")
  end subroutine

  subroutine test_contract(device)
    character(*), intent(in) :: device
    real(8) :: a(6, 4), b(3, 5), c(20, 2), wanted(20, 2), x(4, 2, 3), y(3, 4), flat(6)
    integer :: h, d, n, m

    call noise(a); call noise(b); call noise(x); call noise(y)
    wanted = 0
    do m = 1, 5; do n = 1, 4; do d = 1, 3; do h = 1, 2
      wanted(n + 4 * (m - 1), h) = wanted(n + 4 * (m - 1), h) + a(h + 2 * (d - 1), n) * b(d, m)
    end do; end do; end do; end do
    call ricci_contract("(head d) n, d m -> (n m) head", a, b, c, device=device)
    call expect(near([c], [wanted]), "groups in an input and in the output")
    c = 0
    call ricci_contract("D((n m),h)=L((h d),n)*R(d,m)", c, a, b, device=device)
    call expect(near([c], [wanted]), "groups in an assignment")

    call ricci_contract("k ..., ... k -> (...)", x, y, flat, device=device)
    call expect(near(flat, [((sum(x(:, h, d) * y(d, :)), h=1, 2), d=1, 3)]), &
      "a broadcast ellipsis in a group")
  end subroutine

  subroutine test_groups(device)
    character(*), intent(in) :: device
    real(8) :: a(6, 4, 5), flat(120), split(2, 3, 20), rows(5, 24), pooled(3, 4), wide(12, 4, 3)
    real(8) :: mixed(2, 5), norms(5)
    integer :: i, j, k

    call noise(a)
    call ricci_rearrange("h w c -> (h w c)", a, flat, device=device)
    call expect(near(flat, reshape(a, [120]), 0d0), "a group merges as reshape does")
    call ricci_rearrange("({p} h) w c -> p h ( w  c )", a, split, sizes=[ricci_axis("p", 2)], &
      device=device)
    call expect(near([split], [a], 0d0), "a group splits as reshape does")
    call ricci_rearrange("... c -> c (...)", a, rows, device=device)
    call expect(near([rows], [transpose(reshape(a, [24, 5]))], 0d0), "an ellipsis in a group")

    call ricci_reduce("(p:2 h) w c -> h w", a, pooled, "max", device=device)
    call expect(near([pooled], [((maxval(a(2*i-1:2*i, j, :)), i=1, 3), j=1, 4)], 0d0), "pooling")
    call ricci_reduce("h w c -> c", a, norms, reduction="norm2", alpha=2d0, device=device)
    call expect(near(norms, [(2 * norm2(a(:, :, k)), k=1, 5)]), "a norm")

    call ricci_repeat("h w -> (r h) w copy", a(:, :, 1), wide, device=device, &
      sizes=[ricci_axis("r", 2), ricci_axis("copy", 3_8)])
    call expect(near([wide], [((([1, 1] * a(i, j, 1), i=1, 6), j=1, 4), k=1, 3)], 0d0), "repeat")

    call ricci_einops("(max(p:3) h) mean(w) c -> h c", a, mixed, device=device)
    call expect(near([mixed], [((maxval(sum(a(3*i-2:3*i, :, k), 2)) / 4, i=1, 2), k=1, 5)]), &
      "reducers inside and outside a group")
    call ricci_einops("(max(p:3) sum(q)) w c -> w c", a(:, :2, :), mixed, device=device)
    call expect(near([mixed], [((maxval(a(1:3, j, k)) + maxval(a(4:6, j, k)), j=1, 2), k=1, 5)]), &
      "the reducers of a group apply from its fastest axis")
  end subroutine

  subroutine test_map(device)
    character(*), intent(in) :: device
    real(8) :: a(3, 4), v(4), out(4, 3)
    integer :: i, j

    call noise(a); call noise(v)
    call ricci_map("i j, j -> j i", a, v, out, device=device)
    call expect(near([out], [((a(i, j) + v(j), j=1, 4), i=1, 3)]), "a map adds")
    call ricci_map("i j, j -> j i", a, v, out, unary="exp, abs", scale=[2, 3], join="multiply", &
      device=device)
    call expect(near([out], [((6 * exp(a(i, j)) * abs(v(j)), j=1, 4), i=1, 3)]), "transforms")
    call ricci_map("i j -> j i", a, out, unary="tanh", scale=0.5d0, device=device)
    call expect(near([out], [tanh(transpose(a)) / 2]), "a map of one input")
  end subroutine

  subroutine test_packing()
    real(8) :: a(2, 3, 5), b(5), c(4, 5), packed(11, 5), a2(2, 3, 5), b2(5), c2(4, 5)
    integer :: k, extent

    call noise(a); call noise(b); call noise(c)
    call ricci_pack("* n", a, b, c, packed)
    call expect(near([packed], [([a(:, :, k), b(k), c(:, k)], k=1, 5)], 0d0), "pack")
    call ricci_unpack("* n", packed, a2, b2, c2)
    call expect(near([a2, b2, c2], [a, b, c], 0d0), "unpack")
    call ricci_parse_shape("_ width n", a, "width", extent)
    call expect(extent == 3, "parse_shape")
  end subroutine

  subroutine expect_refusal(stat, wanted, message, part)
    integer, intent(in) :: stat, wanted
    character(*), intent(in) :: message, part

    call expect(stat == wanted .and. index(message, part) > 0, part//" in: "//trim(message))
  end subroutine

  subroutine test_refusals()
    real(8) :: a(2, 3), b(4, 5), c(2, 5), v(7)
    complex(8) :: z(2, 5)
    character(400) :: text
    character(6) :: short
    integer :: stat

    call noise(a); call noise(b); call complex_noise(z)
    c = 7
    call ricci_einsum("ij,jk->ik", a, b, c, stat=stat, errmsg=text)
    call expect_refusal(stat, RICCI_ERROR_REFUSED, text, "extent 3 in operand 1, shape (2, 3)")
    call ricci_einsum("ij,jk->ik", a, b, c, stat=stat, errmsg=short)
    call expect(short == "einsum", "a short errmsg takes the start")
    call ricci_einsum("ij,jk->ik", a, c, stat=stat)
    call expect(stat == RICCI_ERROR_REFUSED, "an array too few")
    call ricci_einsum("ij->ij", z, c, stat=stat)
    call expect(stat == RICCI_ERROR_DTYPE, "a complex result into a real array")
    call ricci_rearrange("(h p:3) w -> h (p w)", b, c, stat=stat, errmsg=text)
    call expect_refusal(stat, RICCI_ERROR_REFUSED, text, "(h p:3) w -> h (p w)")
    call ricci_rearrange("h w -> (h w", a, v, stat=stat, errmsg=text)
    call expect_refusal(stat, RICCI_ERROR_REFUSED, text, "h w -> (h w")
    call ricci_pack("* n", a, b, c, stat=stat, errmsg=text)
    call expect_refusal(stat, RICCI_ERROR_REFUSED, text, "(4, 5)")
    call ricci_einsum("ij->ij", b(:2, :), c, device="cuda:99", stat=stat, errmsg=text)
    call expect_refusal(stat, RICCI_ERROR_REFUSED, text, "cuda:99")
    call expect(near([c], spread(7d0, 1, 10), 0d0), "a refusal leaves the output alone")

    text = "as it was"
    call ricci_einsum("ij->ij", b(:2, :), c, stat=stat, errmsg=text)
    call expect(stat == RICCI_OK .and. text == "as it was", "success leaves errmsg alone")
  end subroutine

  subroutine test_bad_arguments()
    real(8) :: a(2, 3), c(2, 3), v(2)
    character(400) :: text
    integer :: stat

    call noise(a)
    call ricci_einsum("ij->ij", a, c, alpha=[1, 2], stat=stat, errmsg=text)
    call expect_refusal(stat, RICCI_ERROR_ARGUMENT, text, "alpha must be one number")
    call ricci_einsum("ij->ij", a, c, beta=.true., stat=stat, errmsg=text)
    call expect_refusal(stat, RICCI_ERROR_ARGUMENT, text, "beta must be one number")
    call ricci_einsum("ij->ij", a, c, conjugate=[.true., .true.], stat=stat, errmsg=text)
    call expect_refusal(stat, RICCI_ERROR_ARGUMENT, text, "one logical for each input")
    call ricci_einsum("ij->ij", a, c, device="cuda:x", stat=stat, errmsg=text)
    call expect_refusal(stat, RICCI_ERROR_ARGUMENT, text, "device is 'cuda:x'")
    call ricci_einsum("ij->ij", a, c, device=1, stat=stat, errmsg=text)
    call expect_refusal(stat, RICCI_ERROR_ARGUMENT, text, "device must be a string")
    call ricci_einsum("ij->ij", a, d=c, b=c, stat=stat, errmsg=text)
    call expect_refusal(stat, RICCI_ERROR_ARGUMENT, text, "array 3 is absent")
    call ricci_reduce("i j -> i", a, v, "median", stat=stat, errmsg=text)
    call expect_refusal(stat, RICCI_ERROR_ARGUMENT, text, "one of: sum mean")
    call ricci_map("i j -> i j", a, c, unary="exp,exp", stat=stat, errmsg=text)
    call expect_refusal(stat, RICCI_ERROR_ARGUMENT, text, "unary must have one entry")
    call ricci_set_num_threads(-1, stat)
    call expect(stat == RICCI_ERROR_ARGUMENT, "a negative thread count")
  end subroutine
end module
