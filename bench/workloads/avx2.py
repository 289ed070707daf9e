from driver import star
from driver.engines import STARBIT
from driver.lab import Contender
from driver.workload import Workload, lead

OURS = {STARBIT: Contender("starbit", star.STANDARD, environment=(("STARBIT_SIMD", "avx2"),))}

WORKLOAD = Workload(
    "avx2",
    "SSB with AVX2 only",
    "The queries of `ssb` with `STARBIT_SIMD=avx2`. The peers still use all instructions.",
    lambda lab: lab.compare(lab.contenders(star.STANDARD) | OURS, star.queries(lab)),
    check=lambda figures: lead(figures, mean=None),
)
