"""The rows, and the slowdown that weft should stay within. workloads.hpp says what each row is."""

TARGET_CORES = (16, 32, 64)
TARGETS: dict[str, tuple[float, ...]] = {
    "loop_hot": (1.25, 1.40, 1.70),
    "loop_cold": (1.45, 1.55, 1.75),
    "loop_nested": (1.25, 1.40, 1.70),
    "spawn_2us": (1.25, 1.60, 2.80),
    "spawn_20us": (1.08, 1.15, 1.30),
    "spawn_shared": (1.15, 1.25, 1.50),
    "join_1us": (1.20, 1.28, 1.35),
    "join_20us": (1.07, 1.08, 1.10),
    "graph_1us": (1.45, 1.65, 2.00),
    "graph_5us": (1.15, 1.20, 1.35),
    "frame": (1.15, 1.30, 1.60),
    "overlapped": (1.15,),
    "handles_10us": (1.25, 1.60, 2.80),
    "data_10us": (1.40, 2.00, 3.60),
}
ROWS = list(TARGETS)


def target_of(row: str, cores: int) -> float | None:
    return dict(zip(TARGET_CORES, TARGETS[row], strict=False)).get(cores)
