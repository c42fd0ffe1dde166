#!/bin/sh
# Packs the build, unpacks it elsewhere, and runs it there. usage: dist.sh SOURCE BUILD
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$1/scripts/dist" "$2" "$work/shoal.tar.gz"
test "$(stat -c %s "$work/shoal.tar.gz")" -lt $((64 << 20))
export POCL_CACHE_DIR="$2/tests/cache/pocl" TMPDIR="$work"
mkdir "$work/another place"
cd "$work/another place"
tar -xzf ../shoal.tar.gz

if ldd shoal/bin/shoal shoal/tests/shoal_tests shoal/lib*/libs[no]*.so.* | grep '=>' |
  grep -Ev "=> $work/|lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s)\.so"; then
  echo "Those libraries are not the archive's."
  exit 1
fi
if find shoal -name 'lib[cm].so*' | grep .; then
  echo "Parts of glibc cannot be mixed."
  exit 1
fi

LD_DEBUG=libs shoal/tests/shoal_tests --gtest_filter='Sound.AnyRate*' 2>loaded >/dev/null
test "$(grep -Ec "calling init: $work/.*/lib(sndfile|FLAC|soxr)\." loaded)" -eq 3

# With the source tree's fixtures and program, these would pass after the archive's are spoiled.
for use in Reference.*:tests/fixtures/torch_answers.json Devices.*:bin/shoal; do
  shoal/tests/shoal_tests --gtest_brief=1 --gtest_filter="${use%:*}"
  mv "shoal/${use#*:}" whole
  touch "shoal/${use#*:}"
  chmod +x "shoal/${use#*:}"
  if shoal/tests/shoal_tests --gtest_filter="${use%:*}" >/dev/null 2>&1; then
    echo "${use%:*} do not use the archive's ${use#*:}."
    exit 1
  fi
  mv whole "shoal/${use#*:}"
done

# The README's forecast, from the command line. test_wheel.py runs it from the same wheel.
sed -n '/^shoal train /,/^shoal forecast/p' shoal/README.md >forecast.sh
(cd shoal && PATH="$PWD/bin:$PATH" sh -e ../forecast.sh) | grep -c '^Abilene,2015,' | grep -qx 5
ls shoal/python/shoal-*.whl

python3 -B shoal/bench/peers.py --help | grep -q ctc-long

# Real timings take minutes on PoCL, so known ones stand in for them.
mv shoal/bin/shoal shoal/bin/real
cat >shoal/bin/shoal <<'END'
#!/bin/sh
case "$*" in
  "bench fleet "*cpu*) echo '{"seconds":6,"gflops":1,"peak_gflops":100}' ;;
  "bench fleet "*) echo '{"seconds":0.25,"gflops":30,"peak_gflops":120}' ;;
  *) exec "$(dirname "$0")/real" "$@" ;;
esac
END
cat >peers <<'END'
#!/bin/sh
case "$*" in
  *"fleet torch"*) echo '{"seconds": 11}' ;;
  *"fleet cudnn"*) echo '{"seconds": 10}' ;;
  *"fleet jax"*) echo '{"seconds": 2}' ;;
esac
END
chmod +x shoal/bin/shoal peers
export PYTHON=./peers WORKLOADS=fleet TESTS='GpuDriver.SmallTransfers*' POCL_DEVICES="pthread pthread"
shoal/scripts/gpu-check opencl:0 opencl:1 | tr -s ' ' | tee table
grep -qx 'Tests on opencl:1: 1 passed' table
grep -qx 'fleet opencl:1 0.25 0.25 6 10 2 24x 8x 25.0%' table
grep -q '^Passed' table
for mistake in TESTS=none WORKLOADS=none; do
  if env $mistake shoal/scripts/gpu-check opencl:0 >/dev/null; then
    echo "gpu-check passed with $mistake."
    exit 1
  fi
done
